#include "lbd/daemon.h"

#include "config/file.h"
#include "lbd/dispatch.h"
#include "lbd/drain.h"
#include "lbd/journal.h"
#include "lbd/listeners.h"
#include "lbd/monitor.h"
#include "lbd/revival.h"
#include "lbd/tasks.h"
#include "lbd/uplink.h"
#include "wire/rundir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LOG_LIMIT_BYTES = 1 << 20, READY_FD = 3 };

struct daemon self;

void log_line(const char *format, ...)
{
    char stamp[32];
    char text[1024];
    time_t now = time(NULL);
    struct tm local;
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&now, &local));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (lseek(STDERR_FILENO, 0, SEEK_END) < LOG_LIMIT_BYTES || ftruncate(STDERR_FILENO, 0) == 0)
        fprintf(stderr, "%s %s\n", stamp, text);
}

struct event *daemon_timer(double delay_s, short flags, event_callback_fn callback, void *context)
{
    struct timeval delay = timeval_of(delay_s);
    struct event *timer = must(event_new(self.events, -1, flags, callback, context));
    event_add(timer, &delay);
    return timer;
}

struct vigil {
    struct reply *reply;
    bool (*try_answer)(struct reply *reply, bool is_late);
    struct event *timer;
    double deadline_s;
};

static void check_vigil(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct vigil *vigil = context;
    if (vigil->try_answer(vigil->reply, monotonic_s() >= vigil->deadline_s)) {
        event_free(vigil->timer);
        free(vigil);
    }
}

void daemon_answer_when_ready(struct reply *reply, bool (*try_answer)(struct reply *reply, bool is_late),
                              double period_s, double patience_s)
{
    struct vigil *vigil = allocate(1, sizeof *vigil);
    *vigil = (struct vigil){reply, try_answer, daemon_timer(period_s, EV_PERSIST, check_vigil, vigil),
                            monotonic_s() + patience_s};
    check_vigil(-1, 0, vigil);
}

int daemon_spawn(char *const arguments[], const int *fds, int fd_count, int *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* By way of numbers above them all, so that none is overwritten before its turn. */
    int above = STDERR_FILENO + 1 + fd_count;
    for (int i = 0; i < fd_count; i++)
        above = MAX(above, fds[i] + 1);
    for (int i = 0; i < fd_count; i++)
        posix_spawn_file_actions_adddup2(&actions, fds[i], above + i);
    for (int i = 0; i < fd_count; i++) {
        posix_spawn_file_actions_adddup2(&actions, above + i, STDERR_FILENO + 1 + i);
        posix_spawn_file_actions_addclose(&actions, above + i);
    }
    int failure = posix_spawn(pid, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool daemon_configure(json_t *configuration, const char *name, struct error *error)
{
    if (!configuration_check(configuration, error))
        return false;
    json_incref(configuration);
    json_decref(self.configuration);
    self.configuration = configuration;
    self.settings = configuration_for(configuration, name, NULL);
    if (configuration_has_standby(configuration))
        mknod(rundir_path(RUNDIR_STANDBY).text, S_IFREG | 0600, 0);
    else
        unlink(rundir_path(RUNDIR_STANDBY).text);
    return true;
}

void daemon_end(void)
{
    revival_resign();
    monitor_finish();
    /* Now, so that a successor's sockets are never the ones removed. */
    unlink(rundir_path(RUNDIR_CONTROL).text);
    unlink(rundir_path(RUNDIR_HOOK).text);
    unlink(rundir_path(RUNDIR_LOG).text);
    if (self.stopping) {
        unlink(rundir_path(RUNDIR_DRAINED).text);
        unlink(rundir_path(RUNDIR_STANDBY).text);
    }
    tasks_rescan();
    rmdir(rundir_path("").text);
    event_base_loopbreak(self.events);
}

static void end_with_pvmd(void)
{
    tasks_evict_visitors();
    if (self.uplink)
        channel_send(self.uplink, "deleted", json_object());
    DIR *folder = opendir(rundir_path("").text);
    for (struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    daemon_end();
}

static void watch_pvmd(int fd, short what, void *context)
{
    (void)fd, (void)context;
    if (what & EV_READ || kill(self.pvmd_pid, 0) != 0)
        end_with_pvmd();
}

static void reload(int signal, short what, void *context)
{
    (void)signal, (void)what, (void)context;
    struct error error = {"there is no dispatcher"};
    json_t *configuration = self.uplink ? config_reload(self.configuration, NULL, &error) : NULL;
    if (configuration)
        channel_send(self.uplink, "configure", json_pack("{s:o}", "settings", configuration));
    else
        journal_event("reload", "%s; the old settings stay in force", error.text);
}

static void on_signal(int signal, short what, void *context)
{
    (void)what, (void)context;
    if (signal == SIGTERM) {
        tasks_evict_visitors();
        daemon_end();
    }
    while (waitpid(-1, NULL, WNOHANG) > 0)
        ;
}

static void detach(int ready_fd)
{
    setsid();
    dup2(ready_fd, READY_FD);
    closefrom(READY_FD + 1);
    /* pvmd keeps a task in its table until the pipe behind these has closed. */
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    int log = open(rundir_path(RUNDIR_LOG).text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(log >= 0 ? log : nothing, STDERR_FILENO);
    fcntl(READY_FD, F_SETFD, FD_CLOEXEC);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    unsetenv("PVMLB_CONFIG");
    unsetenv("PVMEPID");
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static bool set_up(struct error *error)
{
    self.events = must(event_base_new());
    if (!listeners_start(error))
        return false;
    event_add(must(evsignal_new(self.events, SIGCHLD, on_signal, NULL)), NULL);
    event_add(must(evsignal_new(self.events, SIGTERM, on_signal, NULL)), NULL);
    event_add(must(evsignal_new(self.events, SIGHUP, reload, NULL)), NULL);
    /* Where pidfd_open fails, the time-out alone notices. */
    struct timeval period = {1, 0};
    int pvmd = (int)syscall(SYS_pidfd_open, self.pvmd_pid, 0);
    event_add(
        must(event_new(self.events, pvmd, pvmd < 0 ? EV_PERSIST : EV_READ | EV_PERSIST, watch_pvmd, NULL)),
        &period);
    drain_start();
    tasks_start();
    monitor_start();
    if (self.host == MASTER_HOST)
        uplink_attach(dispatch_start());
    else
        uplink_join();
    revival_start();
    log_line("pvmlbd %s started, port %d", PACKAGE_VERSION, self.port);
    return true;
}

static _Noreturn void run(int ready_fd)
{
    struct error error = {""};
    detach(ready_fd);
    bool ready = set_up(&error);
    if (write(READY_FD, &error, sizeof error) < 0 || !ready)
        _exit(1);
    close(READY_FD);
    event_base_dispatch(self.events);
    _exit(0);
}

bool daemon_start(struct error *error)
{
    int ready[2];
    pid_t child = pipe(ready) == 0 ? fork() : -1;
    if (child < 0)
        return error_set(error, "cannot start the daemon: %s", strerror(errno));
    if (child == 0)
        run(ready[1]);
    close(ready[1]);
    if (read(ready[0], error, sizeof *error) != sizeof *error)
        error_set(error, "the daemon ended as it started; see %s", rundir_path(RUNDIR_LOG).text);
    close(ready[0]);
    return !*error->text;
}
