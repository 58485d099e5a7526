/* Being preloaded without getting in the way of other preloaded libraries. */
#include "pvmhook/hook.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *hook_path(void)
{
    static const char *path;
    Dl_info library;
    if (!path)
        path = dladdr(&path, &library) ? library.dli_fname : "";
    return path;
}

void hook_part_path(char path[PATH_MAX], const char *part)
{
    const char *slash = strrchr(hook_path(), '/');
    size_t folder_bytes = slash ? (size_t)(slash + 1 - hook_path()) : 0;
    *path = '\0';
    if (folder_bytes + strlen(part) < PATH_MAX)
        stpcpy(mempcpy(path, hook_path(), folder_bytes), part);
}

bool list_has(const char *list, const char *item)
{
    for (size_t length = 0; list && *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ": ");
        if (length == strlen(item) && strncmp(list, item, length) == 0)
            return true;
    }
    return false;
}

static char *preloads_of_parent(void)
{
    static const char name[] = "LD_PRELOAD=";
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/environ", getppid());
    FILE *file = fopen(path, "re");
    char *entry = NULL;
    char *found = NULL;
    for (size_t size = 0; file && !found && getdelim(&entry, &size, '\0', file) > 0;)
        if (strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)])
            found = strdup(entry + strlen(name));
    free(entry);
    if (file)
        fclose(file);
    return found;
}

/* The LD_PRELOAD in a hooked spawn replaces the one that the task would have inherited from pvmd. */
__attribute__((constructor)) static void restore_preloads_of_pvmd(int argc, char **argv)
{
    const char *spawned_pid = getenv("PVMEPID");
    const char *preloads = getenv("LD_PRELOAD");
    if (argc < 1 || !spawned_pid || strtol(spawned_pid, NULL, 10) != getpid() || !preloads ||
        strcmp(preloads, hook_path()) != 0)
        return;
    char *inherited = preloads_of_parent();
    char *both = NULL;
    char program[PATH_MAX];
    if (inherited && strcmp(inherited, preloads) != 0 && realpath("/proc/self/exe", program) &&
        asprintf(&both, "%s:%s", inherited, preloads) > 0) {
        setenv("LD_PRELOAD", list_has(inherited, preloads) ? inherited : both, true);
        execv(program, argv);
    }
    free(both);
    free(inherited);
}

/* A program built with AddressSanitizer would otherwise refuse to start behind any preloaded library. */
INTERPOSED const char *sanitizer_options(void) __asm__("__asan_default_options");

const char *sanitizer_options(void)
{
    return "verify_asan_link_order=0";
}
