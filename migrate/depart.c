/* A task leaves home: it checks that it can, sends itself, and becomes its own deputy. */
#include "migrate/deputy.h"
#include "migrate/image.h"
#include "migrate/order.h"
#include "migrate/traveller.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>

/* Finding the pages in use in more than this takes seconds. Sanitizers reserve far more. */
#define MAX_SCANNED_BYTES (UINT64_C(1) << 40)

static bool check_status_line(const char *line, void *outcome)
{
    const char *value = text_after(line, "Threads:");
    if (value && text_number(&value, 10) != 1)
        *(enum move_outcome *)outcome = MOVE_THREADS;
    if ((value = text_after(line, "TracerPid:")) && *value != '0')
        *(enum move_outcome *)outcome = MOVE_TRACED;
    return true;
}

static bool count_cpu_timer(const char *line, void *count)
{
    const char *clock = text_after(line, "ClockID:");
    *(int *)count += clock && (*clock == '-' || *clock == '2' || *clock == '3');
    return true;
}

/* These would stand still in the deputy. */
static bool has_cpu_timer(void)
{
    struct itimerval user = {0};
    struct itimerval profile = {0};
    struct rlimit limit = {0};
    int timers = 0;
    SYS(getitimer, ITIMER_VIRTUAL, &user);
    SYS(getitimer, ITIMER_PROF, &profile);
    SYS(getrlimit, RLIMIT_CPU, &limit);
    sys_each_line("/proc/self/timers", count_cpu_timer, &timers);
    return timerisset(&user.it_value) || timerisset(&profile.it_value) || limit.rlim_cur != RLIM_INFINITY ||
           timers > 1;
}

static enum move_outcome check_process(void)
{
    enum move_outcome outcome = MOVE_DONE;
    if (!sys_each_line("/proc/self/status", check_status_line, &outcome))
        return MOVE_UNREADABLE;
    if (outcome == MOVE_DONE && has_cpu_timer())
        return MOVE_CPU_TIMER;
    return outcome == MOVE_DONE && machine_has_extra_state() ? MOVE_SPECIAL_MEMORY : outcome;
}

static enum move_outcome note_regions(const struct regions *regions)
{
    size_t kernel_count = 0;
    uint64_t scanned_bytes = 0;
    traveller.file_count = 0;
    for (size_t i = 0; i < regions->count; i++) {
        const struct region *region = &regions->list[i];
        if (region->flags & REGION_KERNEL && kernel_count < MAX_KERNEL_RANGES) {
            traveller.kernel_ranges[kernel_count++] = region->range;
            if (region->protection & PROT_EXEC)
                traveller.vdso = region->range;
            continue;
        }
        if (region->flags & REGION_EMULATOR)
            return MOVE_TRACED;
        if (region->flags & REGION_SHARED)
            return MOVE_SHARED_MEMORY;
        if (region->flags & REGION_USED)
            scanned_bytes += region->range.end - region->range.start;
        if (region->flags & (REGION_SPECIAL | REGION_KERNEL) || scanned_bytes > MAX_SCANNED_BYTES ||
            traveller.file_count == MAX_FILE_RANGES)
            return MOVE_SPECIAL_MEMORY;
        bool pristine = !(region->protection & PROT_WRITE) && !(region->flags & REGION_MODIFIED);
        if (region->flags & REGION_FILE)
            traveller.files[traveller.file_count++] = (struct file_range){
                region->range, pristine ? region->file : (struct file_id){0}, region->offset};
    }
    return MOVE_DONE;
}

static void note_process(ucontext_t *frame)
{
    traveller_freeze(frame);
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        SYS(rt_sigaction, signal, NULL, &traveller.actions[signal], sizeof(uint64_t));
    for (int i = 0; i < MEMORY_LIMITS; i++)
        SYS(getrlimit, memory_limits[i], &traveller.limits[i]);
    traveller.program_break = (uintptr_t)SYS(brk, 0);
    traveller.pid = (int32_t)SYS(getpid);
    traveller.niceness = 20 - (int32_t)SYS(getpriority, PRIO_PROCESS, 0);
    SYS(prctl, PR_GET_NAME, traveller.name);
}

_Noreturn void depart(ucontext_t *frame, const struct departure *departure);

void depart(ucontext_t *frame, const struct departure *departure)
{
    /* A task that has just come home may be on its way through the shortcut. */
    if (departure->version != PROTOCOL_VERSION || is_own_code(frame))
        machine_resume(frame);
    traveller.departure = *departure;
    const struct regions *regions = regions_read((uintptr_t)departure->page, true);
    enum move_outcome outcome = regions ? note_regions(regions) : MOVE_UNREADABLE;
    struct link *target = deputy_spare_link();
    struct order order;
    if (!traveller_can_freeze(frame) || !order_collect(&order, target))
        machine_resume(frame);
    if (!order.homeward) {
        enum move_outcome process = check_process();
        outcome = process == MOVE_DONE ? outcome : process;
        note_process(frame);
        if (outcome == MOVE_DONE)
            outcome = image_send(target, regions, &order.held, &order.image_bytes);
        outcome = order_commit(&order, target, outcome);
    }
    order_finish(&order, order.homeward ? MOVE_DONE : outcome);
    if (order.homeward || outcome != MOVE_DONE)
        machine_resume(frame);
    deputy_run(regions);
}
