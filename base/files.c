#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

char *state_path(const char *kind, const char *extension)
{
    struct utsname system;
    uname(&system);
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && *state == '/')
        return format_text("%s/pvmlb/%s-%s.%s", state, kind, system.nodename, extension);
    return format_text("%s/.local/state/pvmlb/%s-%s.%s", home ? home : "/nonexistent", kind, system.nodename,
                       extension);
}

static bool make_folders(const char *path)
{
    char *copy = must(strdup(path));
    bool made = true;
    for (char *slash = copy; made && *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        made = access(copy, F_OK) == 0 || mkdir(copy, 0700) == 0 || errno == EEXIST;
    }
    free(copy);
    return made;
}

bool file_replace(const char *path, bool (*write)(FILE *file, void *context), void *context,
                  struct error *error)
{
    char *temporary = format_text("%s.XXXXXX", path);
    int fd = make_folders(path) ? mkostemp(temporary, O_CLOEXEC) : -1;
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    bool written = file && write(file, context) && fflush(file) == 0 && fsync(fd) == 0;
    written = file && fclose(file) == 0 && written && rename(temporary, path) == 0;
    if (!written)
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (!written && fd >= 0)
        unlink(temporary);
    free(temporary);
    return written;
}

bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return access(name, F_OK) == 0 ? must(strdup(name)) : NULL;
    for (const char *path = getenv("PATH"); path; path = strchr(path, ':') ? strchr(path, ':') + 1 : NULL) {
        int length = (int)strcspn(path, ":");
        char *candidate = format_text("%.*s%s/%s", length, path, length ? "" : ".", name);
        if (is_program(candidate))
            return candidate;
        free(candidate);
    }
    return NULL;
}

char *zone_name(void)
{
    char link[PATH_MAX] = "";
    const char *named = getenv("TZ");
    if (named && *named)
        return printable(named + (*named == ':'));
    bool is_link = readlink("/etc/localtime", link, sizeof link - 1) > 0 && strstr(link, "zoneinfo/");
    return printable(is_link                               ? strstr(link, "zoneinfo/") + strlen("zoneinfo/")
                     : access("/etc/localtime", F_OK) == 0 ? "/etc/localtime"
                                                           : "UTC");
}
