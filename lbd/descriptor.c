#include "lbd/descriptor.h"

#include "base/files.h"
#include "lbd/daemon.h"
#include "lbd/messages.h"
#include "lbd/presence.h"
#include "sense/procfs.h"
#include "wire/rundir.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

/* What follows KEY in a file, up to the end of the line or a closing quote. */
static char *text_after(const char *path, const char *key, const char *otherwise)
{
    char text[2048];
    procfs_read(text, sizeof text, "%s", path);
    char *value = strstr(text, key);
    if (!value)
        return printable(otherwise);
    value += strlen(key);
    value += strspn(value, "\t :\"");
    value[strcspn(value, "\"\n")] = '\0';
    return printable(value);
}

static void look_for_program(const json_t *entry, json_t *installed)
{
    const char *name = message_text(entry, "requires.program");
    char *path = *name ? find_program(name) : NULL;
    if (path)
        json_object_set_new(installed, name, json_true());
    free(path);
}

void descriptor_send(void)
{
    static char *cpu;
    static char *system;
    static double memory_bytes;
    if (!cpu) {
        struct utsname kernel;
        char text[256];
        uname(&kernel);
        procfs_read(text, sizeof text, "/proc/meminfo");
        memory_bytes = procfs_field(text, "MemTotal:", 0) * 1024;
        cpu = text_after("/proc/cpuinfo", "model name", kernel.machine);
        char *distribution = text_after("/etc/os-release", "PRETTY_NAME=", "");
        system =
            format_text("%s%s%s %s", distribution, *distribution ? ", " : "", kernel.sysname, kernel.release);
        free(distribution);
    }
    if (!self.uplink || !self.has_cluster_key)
        return;
    struct statvfs disk = {0};
    statvfs(rundir_path("").text, &disk);
    json_t *installed = json_object();
    const json_t *programs = json_object_get(self.configuration, scope_lists[FOR_PROGRAM]);
    look_for_program(self.configuration, installed);
    for (size_t i = 0; i < json_array_size(programs); i++)
        look_for_program(json_array_get(programs, i), installed);
    channel_send(self.uplink, "describe",
                 json_pack("{s:s,s:I,s:I,s:s,s:o?,s:s,s:o}", "cpu", cpu, "memory", (json_int_t)memory_bytes,
                           "disk", (json_int_t)disk.f_bavail * (json_int_t)disk.f_frsize, "system", system,
                           "stability", json_real(round(presence_stability() * 1000) / 1000), "version",
                           PACKAGE_VERSION, "programs", installed));
}
