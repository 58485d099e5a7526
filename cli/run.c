/* pvmlb run: gets everything ready, then becomes the program. */
#include "base/install.h"
#include "cli/commands.h"
#include "cli/pvmd.h"
#include "cli/startup.h"
#include "config/file.h"
#include "wire/hook_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pvm3.h>

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127, SCANNED_BYTES = 4 << 20 };

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* The file that execvp would run, or NULL. */
static char *find_program(const char *name)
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

/* Such a program may ask for its hosts only if it finds no pvmd. The names that it imports come early in
 * its file. */
static bool starts_pvmd_itself(const char *program)
{
    static const char function[] = "\0pvm_start_pvmd";
    static const char library[] = "libpvm3.so";
    char *head = allocate(SCANNED_BYTES, 1);
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    ssize_t bytes = fd < 0 ? 0 : read(fd, head, SCANNED_BYTES);
    bool imports = bytes > 0 && memmem(head, (size_t)bytes, function, sizeof function) &&
                   memmem(head, (size_t)bytes, library, strlen(library));
    if (fd >= 0)
        close(fd);
    free(head);
    return imports;
}

/* Whatever fails here, the program still runs, as it would have without pvmlb. */
static void bring_up(const struct startup *startup, const char *program)
{
    struct error error;
    bool fresh = !pvmd_is_up() && starts_pvmd_itself(program);
    if (!fresh) {
        if (pvmd_ensure(NULL, &fresh, &error))
            startup_ensure_daemons(startup);
        else
            complain(1, "%s", error.text);
        pvm_exit();
    }
    char *config = startup->config_path ? realpath(startup->config_path, NULL) : NULL;
    if (fresh)
        setenv(ENV_FRESH, config ? config : "", true);
    free(config);

    char *given = must(strdup(program));
    char *folder = realpath(dirname(given), NULL);
    if (folder && pvmd_look_in(folder))
        setenv(ENV_BESIDE, folder, true);
    free(folder);
    free(given);
}

static void preload_hook(void)
{
    char *hook = install_find(BIN_TO_PKGLIB, PART_HOOK);
    const char *others = getenv("LD_PRELOAD");
    char *all = format_text("%s%s%s", others ? others : "", others && *others ? ":" : "", hook);
    if (strpbrk(hook, " :"))
        complain(1,
                 "%s cannot be preloaded, so tasks are not balanced; install pvmlb at a path without spaces "
                 "or colons",
                 hook);
    else if (!others || !strstr(others, hook))
        setenv("LD_PRELOAD", all, true);
    free(all);
    free(hook);
}

int command_run(const struct options *options)
{
    int policy = -1;
    if (!option_choice(options, OPTION_POLICY, policy_names, &policy))
        return EXIT_USAGE;
    struct startup startup;
    struct error error;
    if (!startup_read_config(&startup, options->given[OPTION_CONFIG], &error))
        return complain(1, "%s", error.text);
    startup.apply = config_named_file(options->given[OPTION_CONFIG]) != NULL;
    const char *name = options->arguments[0];
    char *program = find_program(name);
    if (!program)
        return complain(EXIT_NOT_FOUND, "%s: no such program%s", name,
                        is_program(name) ? " on PATH; put ./ before it" : "");

    bring_up(&startup, program);
    if (policy >= 0)
        setenv(ENV_POLICY, policy_names[policy], true);
    preload_hook();
    execvp(name, options->arguments);
    free(program);
    return complain(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "cannot run %s: %s", name,
                    strerror(errno));
}
