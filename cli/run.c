/* pvmlb run: gets everything ready, then becomes the program. */
#include "base/files.h"
#include "base/install.h"
#include "cli/client.h"
#include "cli/pvmd.h"
#include "cli/report.h"
#include "cli/startup.h"
#include "config/file.h"
#include "wire/control.h"
#include "wire/hook_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pvm3.h>

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127, SCANNED_BYTES = 4 << 20 };
/* By then, the dispatcher has heard that the last tasks have ended. */
enum { TASK_END_US = 100000 };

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

static pid_t job;

static void pass_on(int signal, siginfo_t *info, void *context)
{
    (void)context;
    /* What comes from the terminal has reached the program already. */
    if (info->si_code != SI_KERNEL)
        kill(job, signal);
}

/* Returns in a child, which is to become the program. This process writes the report, and ends as that one
 * did. */
static void report_afterwards(const char *path, const char *title)
{
    static const int passed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    struct error error;
    json_t *log = control_call("log", json_pack("{s:i}", "most", 1), LISTING_PATIENCE_S, &error);
    double since_s = number_of(log, "now");
    json_decref(log);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    if ((job = fork()) <= 0) {
        if (job < 0)
            complain(0, "there will be no report: %s", strerror(errno));
        else if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
            _exit(1);
        signal(SIGCHLD, on_child);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        sigaction(passed[i],
                  &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    int status = 0;
    waitpid(job, &status, 0);
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        signal(passed[i], SIG_DFL);
    usleep(TASK_END_US);
    if (!report_write(path, title, since_s, &error))
        complain(0, "there is no report: %s", error.text);
    if (WIFSIGNALED(status) && setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0)
        raise(WTERMSIG(status));
    exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

int command_run(const struct options *options)
{
    int policy = -1;
    if (!option_choice(options, OPTION_POLICY, policy_names, &policy))
        return EXIT_USAGE;
    struct startup startup;
    struct error error;
    const char *report = options->given[OPTION_REPORT];
    if (!startup_read_config(&startup, options->given[OPTION_CONFIG], &error) ||
        (report && !report_may_write(report, &error)))
        return complain(1, "%s", error.text);
    startup.apply = config_named_file(options->given[OPTION_CONFIG]) != NULL;
    const char *name = options->arguments[0];
    char *program = find_program(name);
    if (!program)
        return complain(EXIT_NOT_FOUND, "%s: no such program%s", name,
                        is_program(name) ? " on PATH; put ./ before it" : "");

    bring_up(&startup, program);
    if (options->given[OPTION_WAKE])
        wake_all_hosts();
    char asked[16];
    snprintf(asked, sizeof asked, "%.*s%s", options->given[OPTION_DRY_RUN] != NULL, (char[]){DRY_RUN_MARK},
             policy >= 0 ? policy_names[policy] : "");
    if (*asked)
        setenv(ENV_POLICY, asked, true);
    if (report)
        report_afterwards(report, name);
    preload_hook();
    execvp(name, options->arguments);
    free(program);
    return complain(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "cannot run %s: %s", name,
                    strerror(errno));
}
