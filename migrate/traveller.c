#include "migrate/traveller.h"

#include "migrate/visitor_streams.h"

struct traveller traveller;
const int memory_limits[MEMORY_LIMITS] = {RLIMIT_STACK, RLIMIT_DATA, RLIMIT_AS};

void traveller_freeze(ucontext_t *frame)
{
    const struct departure *departure = &traveller.departure;
    traveller.frame = frame;
    traveller.tid = departure->page->tid;
    traveller.in_pvm_wait = departure->page->wait != TASK_BUSY;
    traveller.cpu_ns = sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID) + departure->page->cpu_base_ns;
    traveller.monotonic_ns = sys_clock_ns(CLOCK_MONOTONIC) + departure->clocks->by_ns[CLOCK_MONOTONIC];
    traveller.pending_count = 0;
    machine_save_thread(&traveller.registers);
}

void traveller_release_signals(void)
{
    for (uint32_t i = 0; i < traveller.pending_count; i++) {
        long pid = own_pid();
        SYS(rt_tgsigqueueinfo, pid, pid, traveller.pending[i].si_signo, &traveller.pending[i]);
    }
    traveller.pending_count = 0;
}

/* The clock whose difference between hosts CLOCK shares. */
static clockid_t reference_clock(clockid_t clock)
{
    switch (clock) {
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
        return CLOCK_MONOTONIC;
    case CLOCK_BOOTTIME:
    case CLOCK_BOOTTIME_ALARM:
        return CLOCK_BOOTTIME;
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_TAI:
        return clock;
    default:
        return CLOCK_REALTIME;
    }
}

void traveller_read_home_clocks(int64_t clocks_ns[SHIFTED_CLOCKS])
{
    for (clockid_t clock = 0; clock < SHIFTED_CLOCKS; clock++)
        clocks_ns[clock] = sys_clock_ns(reference_clock(clock));
}

static bool is_wall_clock(clockid_t clock)
{
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM ||
           clock == CLOCK_TAI;
}

void traveller_step_wall_clocks(int64_t by_ns)
{
    struct clock_shift *clocks = traveller.departure.clocks;
    for (clockid_t clock = 0; clock < SHIFTED_CLOCKS; clock++)
        clocks->by_ns[clock] += is_wall_clock(clock) ? by_ns : 0;
    clocks->arrivals++;
}

void traveller_catch_up_clocks(const int64_t home_ns[SHIFTED_CLOCKS])
{
    struct clock_shift *clocks = traveller.departure.clocks;
    for (clockid_t clock = 0; clock < SHIFTED_CLOCKS; clock++) {
        if (is_wall_clock(clock) || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
            continue;
        int64_t lag_ns = home_ns[clock] - sys_clock_ns(reference_clock(clock)) - clocks->by_ns[clock];
        lag_ns = MAX(0, lag_ns);
        clocks->by_ns[clock] += lag_ns;
        if (clock == CLOCK_BOOTTIME)
            traveller_step_wall_clocks(lag_ns);
    }
    clocks->arrivals++;
}

void traveller_arrive(const struct go *go)
{
    struct clock_shift *clocks = traveller.departure.clocks;
    struct task_page *page = traveller.departure.page;
    for (clockid_t clock = 0; clock < SHIFTED_CLOCKS; clock++) {
        /* Someone may set the wall clock of a foreign host, and that is nothing to the task. */
        clockid_t source = go && is_wall_clock(clock) ? CLOCK_BOOTTIME : clock;
        clocks->source[clock] = source;
        clocks->by_ns[clock] = go ? go->clocks_ns[clock] - sys_clock_ns(reference_clock(source)) : 0;
    }
    page->cpu_base_ns = traveller.cpu_ns - sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    clocks->by_ns[CLOCK_PROCESS_CPUTIME_ID] = clocks->by_ns[CLOCK_THREAD_CPUTIME_ID] = page->cpu_base_ns;
    clocks->arrivals++;
    *traveller.departure.shortcut = go ? visitor_streams_shortcut : NULL;
}

void traveller_resume(void)
{
    const struct clock_shift *clocks = traveller.departure.clocks;
    struct task_page *page = traveller.departure.page;
    /* The last host's clock may have run ahead of home's. Time must not go backwards. */
    int64_t ahead_ns =
        traveller.monotonic_ns - sys_clock_ns(CLOCK_MONOTONIC) - clocks->by_ns[CLOCK_MONOTONIC];
    if (ahead_ns > 0)
        sys_sleep_ns(ahead_ns);

    page->tid = traveller.tid;
    page->wait = traveller.in_pvm_wait ? TASK_WAITING : TASK_BUSY;
    traveller_release_signals();
    machine_restore_thread(&traveller.registers);
    machine_resume(traveller.frame);
}

const struct file_range *traveller_file_from(uintptr_t address)
{
    uint32_t low = 0;
    for (uint32_t high = traveller.file_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (traveller.files[middle].range.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low < traveller.file_count ? &traveller.files[low] : NULL;
}

bool traveller_has_file_in(struct range range)
{
    const struct file_range *file = traveller_file_from(range.start);
    return file && range_overlaps(file->range, range);
}

bool traveller_can_freeze(const ucontext_t *frame)
{
    uintptr_t at = frame_code_address(frame);
    return at < traveller.vdso.start || at >= traveller.vdso.end || frame_follows_syscall(frame);
}
