/* One task that keeps checking its own state until it is told to stop. */
#include "tests/programs/support.h"

#include <fcntl.h>
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>

static void identity(void)
{
    char text[2][3 * PATH_MAX] = {"", ""};
    pthread_mutex_t held = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    REQUIRE(pthread_mutex_lock(&held) == 0 && setenv("SET_BY_THE_TASK", "yes", true) == 0);
    for (int round = 0; !told_to_stop(); round = 1) {
        char host[HOST_NAME_MAX + 1];
        char folder[PATH_MAX];
        char program[PATH_MAX];
        REQUIRE(gethostname(host, sizeof host) == 0 && getcwd(folder, sizeof folder) &&
                realpath("/proc/self/exe", program));
        int fd = open("/dev/null", O_RDONLY);
        snprintf(text[round], sizeof text[round], "%d %d %d %u %x %d %s %s %s %s", getpid(), gettid(),
                 getppid(), getuid(), pvm_mytid(), fd, host, folder, program, getenv("SET_BY_THE_TASK"));
        REQUIRE(close(fd) == 0 && (round == 0 || strcmp(text[0], text[1]) == 0));
        REQUIRE(pthread_mutex_trylock(&held) == 0 && pthread_mutex_unlock(&held) == 0);
        burn(1000);
    }
}

static void require_later(double *last, double now)
{
    /* The hosts' clocks are thousands of seconds apart. */
    REQUIRE(now >= *last && (*last == 0 || now - *last < 100));
    *last = now;
}

static void clocks(void)
{
    clockid_t kinds[] = {CLOCK_MONOTONIC,
                         CLOCK_BOOTTIME,
                         CLOCK_MONOTONIC_RAW,
                         CLOCK_PROCESS_CPUTIME_ID,
                         CLOCK_THREAD_CPUTIME_ID,
                         CLOCK_REALTIME,
                         0};
    enum { KINDS = sizeof kinds / sizeof *kinds };
    double last[KINDS + 4] = {0};
    REQUIRE(clock_getcpuclockid(getpid(), &kinds[KINDS - 1]) == 0);
    double before_s = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    burn(20000);
    double burn_s = (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - before_s) / 20;
    int rounds = 0;
    for (; !told_to_stop(); rounds++) {
        for (int i = 0; i < 300 * KINDS; i++)
            require_later(&last[i % KINDS], seconds_on(kinds[i % KINDS]));
        struct rusage usage;
        struct tms ticks;
        struct timespec raw;
        REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && times(&ticks) != -1 &&
                syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &raw) == 0);
        require_later(&last[KINDS], (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6);
        require_later(&last[KINDS + 1], (double)ticks.tms_utime / 100);
        require_later(&last[KINDS + 2], (double)clock() / CLOCKS_PER_SEC);
        require_later(&last[KINDS + 3], (double)raw.tv_sec);
        REQUIRE(last[0] - (double)raw.tv_sec < 100 && (double)raw.tv_sec - last[0] < 100);
        burn(1000);
    }
    /* CPU time that was used on other hosts counts. */
    REQUIRE(last[KINDS + 2] > 0.7 * rounds * burn_s);
}

static void sleeps(void)
{
    enum { NAP_MS = 3 };
    for (int kind = 0; !told_to_stop(); kind = (kind + 1) % 4) {
        double start_s = seconds_on(CLOCK_MONOTONIC);
        double end_s = start_s + NAP_MS / 1e3 + 1e-6;
        struct timespec deadline = {(time_t)end_s, (long)((end_s - (double)(time_t)end_s) * 1e9)};
        int result = kind == 0   ? usleep(NAP_MS * 1000)
                     : kind == 1 ? poll(NULL, 0, NAP_MS)
                     : kind == 2 ? select(0, NULL, NULL, NULL, &(struct timeval){0, NAP_MS * 1000L})
                                 : clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
        double slept_s = seconds_on(CLOCK_MONOTONIC) - start_s;
        REQUIRE(result == 0 && slept_s > 0.99 * NAP_MS / 1e3 && slept_s < 100);
        burn(3000);
    }
}

static volatile int caught[NSIG];
static volatile int last_value;
static int wake_pipe[2];

static void count_signal(int signal, siginfo_t *info, void *context)
{
    (void)context;
    caught[signal]++;
    if (signal == SIGRTMIN)
        last_value = info->si_value.sival_int;
    if (signal == SIGALRM && write(wake_pipe[1], "x", 1) != 1)
        _exit(1);
}

static void handle(int signal, int flags)
{
    struct sigaction action = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO | flags};
    sigfillset(&action.sa_mask);
    REQUIRE(sigaction(signal, &action, NULL) == 0);
}

static void check_masks(int round)
{
    sigset_t all;
    sigset_t old;
    sigset_t seen;
    struct sigaction action;
    sigfillset(&all);
    handle(SIGUSR1, SA_ONSTACK | SA_RESETHAND);
    REQUIRE(sigprocmask(SIG_BLOCK, &all, &old) == 0 && raise(SIGUSR1) == 0);
    burn(3000);
    REQUIRE(caught[SIGUSR1] == round - 1 && sigprocmask(SIG_SETMASK, &old, &seen) == 0 &&
            caught[SIGUSR1] == round);
    REQUIRE(sigismember(&seen, SIGSYS) && sigismember(&seen, SIGTERM));
    REQUIRE(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    REQUIRE(raise(SIGHUP) == 0 && kill(getpid(), SIGUSR2) == 0 && caught[SIGUSR2] == round);
}

/* The handler writes to the pipe, so a read that restarts gets a byte. */
static void check_interruptions(void)
{
    char byte = 0;
    struct itimerval soon = {.it_value = {0, 2000}};
    handle(SIGALRM, SA_RESTART);
    REQUIRE(setitimer(ITIMER_REAL, &soon, NULL) == 0 && read(wake_pipe[0], &byte, 1) == 1);
    handle(SIGALRM, 0);
    soon.it_interval = soon.it_value;
    struct timespec left = {0};
    REQUIRE(setitimer(ITIMER_REAL, &soon, NULL) == 0 &&
            nanosleep(&(struct timespec){.tv_sec = 50}, &left) == -1 && errno == EINTR && left.tv_sec > 30);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0 &&
            read(wake_pipe[0], (char[4096]){0}, 4096) > 0);
}

static void signals(void)
{
    static char other_stack[64 * 1024];
    timer_t timer = NULL;
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = 77};
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL) == 0);
    REQUIRE(pipe(wake_pipe) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    signal(SIGHUP, SIG_IGN);
    handle(SIGUSR2, 0);
    handle(SIGRTMIN, SA_RESTART);
    for (int round = 1; !told_to_stop(); round++) {
        check_masks(round);
        check_interruptions();
        REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL) == 0);
        while (caught[SIGRTMIN] < round)
            burn(100);
        REQUIRE(caught[SIGRTMIN] == round && last_value == 77);
    }
}

typedef double lanes __attribute__((vector_size(64)));

/* The whole loop stays in registers, the widest that this CPU has. */
__attribute__((target_clones("avx512f", "avx2", "default"))) static void spin_lanes(double result[8])
{
    lanes sum = {1, 2, 3, 4, 5, 6, 7, 8};
    lanes step = sum / 3;
    for (long i = 0; i < 3000000; i++)
        sum = sum * 0.9999999 + step;
    memcpy(result, &sum, sizeof sum);
}

static void registers(void)
{
    double nearest[8];
    double first[8];
    double again[8];
    void (*volatile spin)(double *) = spin_lanes;
    spin(nearest);
    REQUIRE(fesetround(FE_UPWARD) == 0);
    spin(first);
    REQUIRE(first[7] != nearest[7]);
    while (!told_to_stop()) {
        spin(again);
        for (int lane = 0; lane < 8; lane++)
            REQUIRE(again[lane] == first[lane] && fegetround() == FE_UPWARD);
    }
}

static void fill(unsigned char *memory, size_t bytes, int seed)
{
    for (size_t i = 0; i < bytes; i += 64)
        memory[i] = (unsigned char)(i / 64 + (size_t)seed);
}

static bool is_filled(const unsigned char *memory, size_t bytes, int seed)
{
    for (size_t i = 0; i < bytes; i += 64)
        if (memory[i] != (unsigned char)(i / 64 + (size_t)seed))
            return false;
    return true;
}

static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    unsigned char frame[16 * 1024];
    fill(frame, sizeof frame, depth);
    __asm__ volatile("" : : "r"(frame) : "memory");
    if (depth > 0)
        descend(depth - 1);
    else
        burn(2000);
    REQUIRE(is_filled(frame, sizeof frame, depth));
}

static void memory(void)
{
    enum { BLOCKS = 40, BYTES = 64 * 1024 };
    unsigned char *hidden = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(hidden != MAP_FAILED);
    for (int round = 1; !told_to_stop(); round++) {
        fill(hidden, BYTES, round);
        REQUIRE(mprotect(hidden, BYTES, PROT_NONE) == 0);
        /* Small blocks move the break up and down; the growing one is remapped. */
        unsigned char *blocks[BLOCKS];
        unsigned char *growing = NULL;
        for (int i = 0; i < BLOCKS; i++) {
            REQUIRE((blocks[i] = malloc(BYTES)) && (growing = realloc(growing, (size_t)(i + 1) * BYTES)));
            fill(blocks[i], BYTES, round + i);
            fill(growing + (size_t)i * BYTES, BYTES, i);
        }
        descend(round < 400 ? round : 400);
        for (int i = BLOCKS; i-- > 0; free(blocks[i]))
            REQUIRE(is_filled(blocks[i], BYTES, round + i) &&
                    is_filled(growing + (size_t)i * BYTES, BYTES, i));
        free(growing);
        burn(2000);
        REQUIRE(mprotect(hidden, BYTES, PROT_READ | PROT_WRITE) == 0 && is_filled(hidden, BYTES, round));
    }
}

static void files(void)
{
    enum { BYTES = 700 * 1000 };
    static unsigned char out[BYTES];
    static unsigned char in[BYTES];
    int log = open("log", O_RDWR | O_CREAT, 0600);
    int bulk = open("bulk", O_RDWR | O_CREAT, 0600);
    int rival = open("log", O_RDWR);
    REQUIRE(fcntl(log, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
    for (int round = 0; !told_to_stop(); round++) {
        int read_back = -1;
        struct stat status;
        struct flock lock = {.l_type = F_WRLCK};
        REQUIRE(write(log, &round, sizeof round) == sizeof round &&
                lseek(log, 0, SEEK_CUR) == (round + 1) * (off_t)sizeof round);
        REQUIRE(read(rival, &read_back, sizeof read_back) == sizeof read_back && read_back == round);
        REQUIRE(fcntl(rival, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK && lock.l_pid == getpid());
        fill(out, BYTES, round);
        struct iovec halves[] = {{out, 100}, {out + 100, BYTES - 100}};
        REQUIRE(lseek(bulk, 0, SEEK_SET) == 0 &&
                (round % 2 ? write(bulk, out, BYTES) : writev(bulk, halves, 2)) == BYTES);
        REQUIRE(pread(bulk, in, BYTES, 0) == BYTES && is_filled(in, BYTES, round));
        REQUIRE(rename("bulk", "renamed") == 0 && stat("renamed", &status) == 0 && status.st_size == BYTES &&
                rename("renamed", "bulk") == 0);
        REQUIRE(open("missing", O_RDONLY) == -1 && errno == ENOENT);
        REQUIRE(round % 50 != 49 || (syscall(SYS_write, bulk, 8, 1) == -1 && errno == EFAULT));
        burn(1000);
    }
}

/* MILLISECONDS: after each such wait, adds the time of day to the file ledger.TID. A second copy of the task,
 * or one that went on from an older state, would find the wrong length. */
static void ledger(void)
{
    enum { BYTES = 1 << 20, LINE_BYTES = 12 };
    static unsigned char state[BYTES];
    char name[32];
    long wait_ms = strtol(scenario_arguments[0], NULL, 10);
    snprintf(name, sizeof name, "ledger.t%x", pvm_mytid());
    int fd = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (int round = 1; !told_to_stop(); round++) {
        fill(state, BYTES, round);
        REQUIRE(dprintf(fd, "%11ld\n", time(NULL)) == LINE_BYTES &&
                lseek(fd, 0, SEEK_END) == (off_t)round * LINE_BYTES);
        REQUIRE(pvm_trecv(-1, 1, &(struct timeval){wait_ms / 1000, wait_ms % 1000 * 1000}) == 0 &&
                is_filled(state, BYTES, round));
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"identity", identity}, {"clocks", clocks},       {"sleeps", sleeps},
        {"signals", signals},   {"registers", registers}, {"memory", memory},
        {"files", files},       {"ledger", ledger},       {0},
    };
    (void)argc;
    return run_scenario(argv, scenarios);
}
