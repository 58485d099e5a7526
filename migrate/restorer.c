/* pvmlb-restorer as a program: it clears its own memory, receives a task and becomes it. */
#include "migrate/guard.h"
#include "migrate/image.h"
#include "migrate/onward.h"
#include "migrate/pool.h"
#include "migrate/traveller.h"
#include "migrate/visitor.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { FIRST_BYTE_PATIENCE_S = 30, PARKING_BYTES = 1 << 20 };

/* A task that crashes cannot tell its deputy how, so a parent does. It is silent after SIGKILL, which may
 * have cut a message in two; the deputy takes a closed link to mean just that. */
static _Noreturn void supervise(long child)
{
    int32_t status = 0;
    while (SYS(wait4, child, &status) == -EINTR)
        ;
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        link_send_last(&visitor.deputy, MESSAGE_EXIT, &status, sizeof status);
    sys_exit(0);
}

static bool relocate(struct range *range, uintptr_t to)
{
    size_t bytes = range->end - range->start;
    bool moved = SYS(mremap, range->start, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) == (long)to;
    *range = (struct range){to, to + bytes};
    return moved;
}

/* Leaves only the restorer, and the vDSO with its data in PARKED, just above it. */
static bool clear_memory(struct range parked[MAX_KERNEL_RANGES])
{
    const struct regions *regions = regions_read(0, false);
    uintptr_t free_from = own_range().end;
    size_t count = 0;
    sys_unmap((struct range){free_from, free_from + PARKING_BYTES});
    for (size_t i = 0; regions && i < regions->count; i++) {
        struct range range = regions->list[i].range;
        if (!(regions->list[i].flags & REGION_KERNEL)) {
            sys_unmap(range);
            continue;
        }
        if (count == MAX_KERNEL_RANGES || !relocate(&range, free_from))
            return false;
        parked[count++] = range;
        free_from = range.end;
    }
    return regions != NULL;
}

static bool place_kernel_ranges(struct range parked[MAX_KERNEL_RANGES])
{
    for (size_t i = 0; i < MAX_KERNEL_RANGES; i++) {
        struct range wanted = traveller.kernel_ranges[i];
        if (wanted.end - wanted.start != parked[i].end - parked[i].start ||
            range_overlaps(wanted, own_range()))
            return false;
        if (wanted.end && !relocate(&parked[i], wanted.start))
            return false;
    }
    return true;
}

static bool adopt_limits(void)
{
    for (int i = 0; i < MEMORY_LIMITS; i++) {
        struct rlimit limit = {0};
        SYS(getrlimit, memory_limits[i], &limit);
        limit.rlim_cur = traveller.limits[i].rlim_cur;
        if (SYS(setrlimit, memory_limits[i], &limit) != 0)
            return false;
    }
    struct rlimit no_core = {0};
    SYS(setrlimit, RLIMIT_CORE, &no_core);
    SYS(setpriority, PRIO_PROCESS, 0, traveller.niceness);
    SYS(prctl, PR_SET_NAME, traveller.name);
    return true;
}

static bool map_task_page(void)
{
    struct task_page *page = traveller.departure.page;
    if (SYS(mmap, page, TASK_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
            RESTORER_PAGE_FD) != (long)page)
        return false;
    SYS(close, RESTORER_PAGE_FD);
    return true;
}

static void prepare(struct link *link)
{
    uint64_t bytes = 0;
    link_read(link, &bytes, sizeof bytes);
    pool_fill(bytes, INT64_MAX);
    SYS(write, link->fd, "", 1);
}

static enum move_outcome restore(void)
{
    struct range parked[MAX_KERNEL_RANGES] = {{0}};
    uint64_t bytes = 0;
    bool cleared = clear_memory(parked);
    prepare(&visitor.deputy);
    struct link *link = onward_await_image(&visitor.deputy);
    if (!link || !image_receive_traveller(link))
        return MOVE_LINK_FAILED;
    enum move_outcome outcome = MOVE_DONE;
    if (!cleared || !place_kernel_ranges(parked) || !map_task_page())
        outcome = MOVE_NO_MEMORY;
    else if (!adopt_limits())
        outcome = MOVE_LIMITS;
    else if (!guard_install())
        outcome = MOVE_NO_GUARD;
    if (outcome == MOVE_DONE)
        outcome = image_receive_memory(link, false, &bytes);
    else
        image_discard(link);
    if (link != &visitor.deputy)
        link_close(link);
    SYS(close_range, RESTORER_FIRST_FILE_FD, RESTORER_FIRST_FILE_FD + MOST_HELD_FILES);
    pool_drop();
    return outcome;
}

_Noreturn void restorer_main(void);

void restorer_main(void)
{
    struct link *link = &visitor.deputy;
    sys_set_mask(UINT64_MAX);
    link_open(link, RESTORER_LINK_FD);
    /* The supervisor must have the link as it is at the end, mended or not. */
    long child = SYS(clone, CLONE_FILES | SIGCHLD);
    if (child < 0)
        sys_exit(1);
    if (child > 0)
        supervise(child);

    visitor.pid = SYS(getpid);
    link_set_patience(link, FIRST_BYTE_PATIENCE_S);
    uint32_t outcome = restore();
    link_set_patience(link, 0);
    struct mending *mending = &link->mending;
    if (outcome == MOVE_DONE && (mending->door_fd = door_open(&mending->own_door)) < 0)
        outcome = MOVE_LINK_FAILED;
    struct go go;
    if (!link_send(link, MESSAGE_READY, &outcome, sizeof outcome) ||
        !link_expect(link, MESSAGE_GO, &go, sizeof go) || !door_locate(&go.door, link->fd))
        sys_exit(1);
    traveller.departure.page->pid = (int32_t)visitor.pid;
    memcpy(visitor.deputy_fds, go.deputy_fds, sizeof go.deputy_fds);
    mending->other_door = go.door;
    visitor.frame = traveller.frame;
    visitor_set_mask(*frame_mask(visitor.frame));
    traveller_arrive(&go);
    link_send(link, MESSAGE_RUNNING, &mending->own_door, sizeof mending->own_door);
    mend_begin(link, MENDING_AS_TASK);
    traveller_resume();
}
