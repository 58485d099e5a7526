#include "pvmhook/own_pvmd.h"

#include "base/install.h"
#include "pvmhook/hook.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Set from the call of pvm_start_pvmd until its enrolment. */
static char *configuration;

static void run_command(char *name, char *file)
{
    char command[PATH_MAX];
    hook_part_path(command, PART_COMMAND);
    char *arguments[] = {command, name, *file ? "-c" : NULL, file, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    if (posix_spawn(&child, command, &actions, NULL, arguments, environ) == 0)
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
            ;
    posix_spawn_file_actions_destroy(&actions);
}

/* pvm_start_pvmd begins with a stat of pvmd's address file, named in a static buffer of libpvm. Watching
 * for that serves libpvm3.a as well, whose functions cannot be interposed. */
static bool is_start_of_pvmd(const char *path)
{
    Dl_info owner;
    return strstr(path, "/pvmd.") && getenv(ENV_FRESH) && strcmp(path, rundir_pvmd_file().text) == 0 &&
           dladdr(path, &owner);
}

INTERPOSED int stat(const char *path, struct stat *status)
{
    int result = fstatat(AT_FDCWD, path, status, 0);
    if ((result == 0 || errno == ENOENT) && is_start_of_pvmd(path)) {
        const char *named = getenv(ENV_FRESH);
        configuration = strdup(named ? named : "");
        unsetenv(ENV_FRESH);
        if (result == 0)
            run_command("yield", "");
        result = fstatat(AT_FDCWD, path, status, 0);
    }
    return result;
}

void own_pvmd_enrolled(void)
{
    if (configuration)
        run_command("start", configuration);
    free(configuration);
    configuration = NULL;
}
