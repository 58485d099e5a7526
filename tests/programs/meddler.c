/* meddler FILE PID self|restorer STEP kill|stop|reset|hold
 * meddler FILE PID self SECONDS skew
 *
 * Upsets a process as it is about to make its STEPth call that communicates; or the next restorer that a
 * daemon starts, until that has become the task. "reset" resets the connection of that call. "skew" sets the
 * process's wall clock on. Prints a line once it is watching, and another if the step is reached. Lets go
 * when FILE exists. */
#include "tests/programs/support.h"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { AT_CALL = SIGTRAP | 0x80, MOST_REPEATS = 3 };

static const char *release;

static void check_release(int signal)
{
    (void)signal;
    if (access(release, F_OK) == 0)
        _exit(0);
}

/* Runs it to its next call or child, passing signals on. */
static int advance(pid_t pid, enum __ptrace_request how)
{
    for (int status = 0, signal = 0;; signal = status >> 16 ? 0 : WSTOPSIG(status)) {
        if (ptrace(how, pid, 0, signal) != 0 || waitpid(pid, &status, __WALL) != pid || !WIFSTOPPED(status))
            exit(0);
        if (WSTOPSIG(status) == AT_CALL || status >> 16 == PTRACE_EVENT_FORK ||
            status >> 16 == PTRACE_EVENT_VFORK)
            return status;
    }
}

static pid_t descend(pid_t parent)
{
    unsigned long child = 0;
    advance(parent, PTRACE_CONT);
    REQUIRE(ptrace(PTRACE_GETEVENTMSG, parent, 0, &child) == 0 && ptrace(PTRACE_DETACH, parent, 0, 0) == 0 &&
            waitpid((pid_t)child, NULL, __WALL) > 0);
    return (pid_t)child;
}

static struct __ptrace_syscall_info next_call(pid_t pid)
{
    struct __ptrace_syscall_info call = {0};
    while (call.op != PTRACE_SYSCALL_INFO_ENTRY) {
        advance(pid, PTRACE_SYSCALL);
        ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
    }
    return call;
}

static bool communicates(const struct __ptrace_syscall_info *call)
{
    static const uint64_t numbers[] = {SYS_accept,  SYS_accept4, SYS_connect, SYS_listen, SYS_readv,
                                       SYS_recvmsg, SYS_sendmsg, SYS_sendto,  SYS_write,  SYS_writev};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (call->entry.nr == numbers[i])
            return true;
    /* A visitor looks at its link at every tick. */
    return call->entry.nr == SYS_recvfrom && !(call->entry.args[3] & MSG_DONTWAIT);
}

/* Returns the call's descriptor. Of the many reads or writes of an image, only the first few are steps. */
static int run_to_step(pid_t pid, long step, bool is_restorer)
{
    uint64_t last = 0;
    for (int repeats = 0;;) {
        struct __ptrace_syscall_info call = next_call(pid);
        if (is_restorer && call.entry.nr == SYS_rt_sigreturn)
            exit(0);
        if (!communicates(&call))
            continue;
        repeats = call.entry.nr == last ? repeats + 1 : 0;
        last = call.entry.nr;
        if (repeats < MOST_REPEATS && --step == 0)
            return (int)call.entry.args[0];
    }
}

static _Noreturn void skew(pid_t pid, long seconds)
{
    for (;;) {
        struct __ptrace_syscall_info call = next_call(pid);
        if (call.entry.nr == SYS_clock_gettime && call.entry.args[0] == CLOCK_REALTIME) {
            advance(pid, PTRACE_SYSCALL);
            ptrace(PTRACE_POKEDATA, pid, call.entry.args[1],
                   ptrace(PTRACE_PEEKDATA, pid, call.entry.args[1], 0) + seconds);
        }
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 6);
    release = argv[1];
    pid_t pid = (pid_t)strtol(argv[2], NULL, 10);
    bool is_restorer = strcmp(argv[3], "restorer") == 0;
    long number = strtol(argv[4], NULL, 10);
    const char *action = argv[5];
    signal(SIGALRM, check_release);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    long options = PTRACE_O_TRACESYSGOOD | (is_restorer ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
    REQUIRE(ptrace(PTRACE_SEIZE, pid, 0, options) == 0 && ptrace(PTRACE_INTERRUPT, pid, 0, 0) == 0);
    int status = 0;
    /* A signal may come before the interruption. */
    while (waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status) && status >> 16 == 0)
        REQUIRE(ptrace(PTRACE_INTERRUPT, pid, 0, 0) == 0 &&
                ptrace(PTRACE_CONT, pid, 0, WSTOPSIG(status)) == 0);
    dprintf(STDOUT_FILENO, "watching\n");
    if (strcmp(action, "skew") == 0)
        skew(pid, number);
    if (is_restorer)
        pid = descend(descend(pid));
    int fd = run_to_step(pid, number, is_restorer);
    if (strcmp(action, "reset") == 0) {
        int copy = (int)syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, pid, 0), fd, 0);
        REQUIRE(copy >= 0 && connect(copy, &(struct sockaddr){AF_UNSPEC}, sizeof(struct sockaddr)) == 0);
    } else if (strcmp(action, "hold") != 0) {
        REQUIRE(kill(pid, strcmp(action, "kill") == 0 ? SIGKILL : SIGSTOP) == 0);
    }
    dprintf(STDOUT_FILENO, "%d\n", pid);
    while (strcmp(action, "hold") == 0)
        pause();
    return 0;
}
