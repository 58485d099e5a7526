#include "pvmhook/clocks.h"

#include "pvmhook/hook.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#define SECOND_NS INT64_C(1000000000)

static struct clock_shift shift;
static pthread_t main_thread;
static pid_t own_pid;

/* The kernel at home knows only the deputy's figures. So that neither kind of time ever goes back, system
 * time stays at what the task was last told, and all that it uses after a move counts as user time. */
static int64_t told_system_us;

static int ask_kernel(clockid_t clock, struct timespec *now)
{
    return (int)syscall(SYS_clock_gettime, clock, now);
}

/* An allocator may ask the time before any constructor has run, and from inside dlsym. */
static int (*read_clock)(clockid_t, struct timespec *) = ask_kernel;

__attribute__((constructor)) static void find_real_clock(void)
{
    read_clock = dlsym(RTLD_NEXT, "clock_gettime");
}

struct clock_shift *clocks_shift(void)
{
    main_thread = pthread_self();
    own_pid = getpid();
    return &shift;
}

void clocks_reset(void)
{
    shift = (struct clock_shift){0};
    own_pid = 0;
    told_system_us = 0;
}

/* A CPU clock can also be named by a process or thread id, inverted, above three bits of kind. */
static clockid_t plain_name(clockid_t clock)
{
    enum { PER_THREAD = 4, KIND_BITS = 3 };
    pid_t owner = ~(clock >> KIND_BITS);
    bool per_thread = clock & PER_THREAD;
    if (clock >= 0 || (owner != 0 && owner != own_pid) ||
        (per_thread && !pthread_equal(pthread_self(), main_thread)))
        return clock;
    return per_thread ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID;
}

static int read_shifted(clockid_t clock, struct timespec *now)
{
    clock = plain_name(clock);
    if (clock < 0 || clock >= SHIFTED_CLOCKS)
        return ask_kernel(clock, now);
    if (clock == CLOCK_THREAD_CPUTIME_ID && !pthread_equal(pthread_self(), main_thread))
        return read_clock(clock, now);
    for (;;) {
        uint32_t arrivals = shift.arrivals;
        if (read_clock(shift.source[clock], now) != 0)
            return -1;
        int64_t ns = now->tv_sec * SECOND_NS + now->tv_nsec + shift.by_ns[clock];
        if (arrivals == shift.arrivals) {
            *now = (struct timespec){ns / SECOND_NS, ns % SECOND_NS};
            return 0;
        }
    }
}

static int read_own_clock(clockid_t clock, struct timespec *now)
{
    if (!shift.arrivals) {
        int result = read_clock(clock, now);
        if (!shift.arrivals)
            return result;
    }
    return read_shifted(clock, now);
}

static int64_t cpu_time_us(void)
{
    struct timespec used = {0};
    read_own_clock(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

INTERPOSED int clock_gettime(clockid_t clock, struct timespec *now)
{
    return read_own_clock(clock, now);
}

INTERPOSED int timespec_get(struct timespec *now, int base)
{
    return base == TIME_UTC && read_own_clock(CLOCK_REALTIME, now) == 0 ? base : 0;
}

/* Named apart because libc declares the time as never NULL, yet accepts that. */
INTERPOSED int hooked_gettimeofday(struct timeval *now, struct timezone *zone) __asm__("gettimeofday");

int hooked_gettimeofday(struct timeval *now, struct timezone *zone)
{
    struct timespec exact = {0};
    read_own_clock(CLOCK_REALTIME, &exact);
    if (now)
        TIMESPEC_TO_TIMEVAL(now, &exact);
    /* The kernel's zone is set once at boot, and asking for it could cost a round trip. */
    static struct timezone home_zone;
    static bool knows_zone;
    if (zone && !knows_zone)
        knows_zone = syscall(SYS_gettimeofday, NULL, &home_zone) == 0;
    if (zone)
        *zone = home_zone;
    return 0;
}

INTERPOSED time_t time(time_t *copy)
{
    struct timespec now = {0};
    read_own_clock(shift.arrivals ? CLOCK_REALTIME : CLOCK_REALTIME_COARSE, &now);
    if (copy)
        *copy = now.tv_sec;
    return now.tv_sec;
}

INTERPOSED clock_t clock(void)
{
    return cpu_time_us();
}

INTERPOSED int getrusage(__rusage_who_t who, struct rusage *usage)
{
    int result = (int)syscall(SYS_getrusage, who, usage);
    bool is_own = who == RUSAGE_SELF || (who == RUSAGE_THREAD && pthread_equal(pthread_self(), main_thread));
    if (result == 0 && is_own && shift.arrivals) {
        int64_t user_us = cpu_time_us() - told_system_us;
        usage->ru_utime = (struct timeval){user_us / 1000000, user_us % 1000000};
        usage->ru_stime = (struct timeval){told_system_us / 1000000, told_system_us % 1000000};
    } else if (result == 0 && is_own) {
        told_system_us = usage->ru_stime.tv_sec * 1000000 + usage->ru_stime.tv_usec;
    }
    return result;
}

INTERPOSED clock_t times(struct tms *used)
{
    clock_t elapsed = syscall(SYS_times, used);
    int64_t tick_us = 1000000 / sysconf(_SC_CLK_TCK);
    if (used && shift.arrivals) {
        used->tms_utime = (cpu_time_us() - told_system_us) / tick_us;
        used->tms_stime = told_system_us / tick_us;
    } else if (used) {
        told_system_us = MAX(told_system_us, used->tms_stime * tick_us);
    }
    return elapsed;
}
