#include "sense/process.h"

#include "base/install.h"
#include "migrate/departure.h"
#include "sense/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { STAT_BYTES = 1024 };

bool process_read(int pid, struct process_state *state)
{
    char text[STAT_BYTES];
    struct thread_state thread;
    if (!procfs_read(text, sizeof text, "/proc/%d/task/%d/stat", pid, pid) ||
        !procfs_parse_stat(text, &thread))
        return false;
    *state = (struct process_state){thread.runnable, thread.thread_count, procfs_cpu_s(pid)};
    return state->cpu_s >= 0;
}

static void add_if_large_file(const struct mapping *mapping, void *total)
{
    enum { LARGE_BYTES = 16 << 20 };
    if (mapping->inode && mapping->bytes >= LARGE_BYTES)
        *(double *)total += (double)mapping->bytes;
}

double process_image_bytes(int pid)
{
    char text[4096];
    procfs_read(text, sizeof text, "/proc/%d/status", pid);
    double bytes = (procfs_field(text, "VmRSS:", 0) + procfs_field(text, "VmSwap:", 0)) * 1024;
    process_each_mapping(pid, add_if_large_file, &bytes);
    return bytes;
}

double process_resident_bytes(int pid)
{
    char text[4096];
    procfs_read(text, sizeof text, "/proc/%d/status", pid);
    return procfs_field(text, "VmRSS:", 0) * 1024;
}

/* Numbered as in proc(5), from the state on, which is the third. */
static const char *stat_field(char text[STAT_BYTES], int pid, int number)
{
    procfs_read(text, STAT_BYTES, "/proc/%d/stat", pid);
    const char *at = strrchr(text, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

double process_faults_of_children(int pid)
{
    return strtod(stat_field((char[STAT_BYTES]){0}, pid, 11), NULL);
}

bool process_is_stopped(int pid)
{
    return *stat_field((char[STAT_BYTES]){0}, pid, 3) == 'T';
}

static bool stat_program(int pid, struct stat *status)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return stat(path, status) == 0;
}

bool process_has_same_program(int pid, int other)
{
    struct stat one;
    struct stat two;
    return stat_program(pid, &one) && stat_program(other, &two) && one.st_dev == two.st_dev &&
           one.st_ino == two.st_ino;
}

double process_io_calls(int pid)
{
    char text[512];
    procfs_read(text, sizeof text, "/proc/%d/io", pid);
    return procfs_field(text, "syscr:", 0) + procfs_field(text, "syscw:", 0);
}

void process_each_mapping(int pid, void (*visit)(const struct mapping *mapping, void *context), void *context)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    char *line = NULL;
    /* start-end rwxp offset major:minor inode path */
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        char *at = NULL;
        unsigned long start = strtoul(line, &at, 16);
        unsigned long end = strtoul(at + 1, &at, 16);
        struct mapping mapping = {.bytes = end - start, .writable = at[2] == 'w', .shared = at[4] == 's'};
        strtoul(at + strlen(" rwxp"), &at, 16);
        mapping.major = (unsigned)strtoul(at, &at, 16);
        mapping.minor = (unsigned)strtoul(at + 1, &at, 16);
        mapping.inode = strtoul(at, &at, 10);
        at[strcspn(at, "\n")] = '\0';
        mapping.path = at + strspn(at, " ");
        visit(&mapping, context);
    }
    free(line);
    if (maps)
        fclose(maps);
}

struct survey {
    struct process_mappings found;
    const char *own_page;
};

static void survey_mapping(const struct mapping *mapping, void *context)
{
    struct survey *survey = context;
    const char *path = mapping->path;
    survey->found.any = true;
    survey->found.loader |= strstr(path, "/ld-") != NULL;
    survey->found.libc |= strstr(path, "/libc.so") || strstr(path, "/libc-");
    survey->found.hook |= strstr(path, "/" PART_HOOK) != NULL;
    survey->found.shared |= mapping->shared && !strstr(path, survey->own_page) &&
                            (mapping->writable || !strstr(path, HARMLESS_SHARED_FILE));
}

struct process_mappings process_read_mappings(int pid, const char *own_page)
{
    struct survey survey = {.own_page = own_page};
    process_each_mapping(pid, survey_mapping, &survey);
    return survey.found;
}

size_t process_children(int pid, int *children, size_t most)
{
    char text[4096];
    size_t count = 0;
    procfs_read(text, sizeof text, "/proc/%d/task/%d/children", pid, pid);
    for (char *at = text; count < most && (children[count] = (int)strtol(at, &at, 10)) > 0;)
        count++;
    return count;
}
