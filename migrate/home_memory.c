#include "migrate/home_memory.h"

#include "migrate/traveller.h"

#include <sys/mman.h>

enum { RSEQ_UNREGISTER = 1 };

static struct range command_line;
static bool had_rseq;

static bool call_rseq(int flags)
{
    const struct departure *departure = &traveller.departure;
    return SYS(rseq, departure->rseq_area, departure->rseq_bytes, flags, MACHINE_RSEQ_SIGNATURE) == 0;
}

static void unmap_plain_memory(const struct regions *regions)
{
    for (size_t i = 0; regions && i < regions->count; i++) {
        struct range range = regions->list[i].range;
        if (range_overlaps(range, command_line))
            range.end = command_line.start;
        if (!(regions->list[i].flags & (REGION_FILE | REGION_KERNEL)))
            sys_unmap(range);
    }
}

void home_memory_release(const struct regions *regions)
{
    /* The kernel writes to this area at every reschedule, and kills a process that has unmapped it. */
    had_rseq = call_rseq(RSEQ_UNREGISTER);
    uintptr_t arguments = (uintptr_t)traveller.departure.arguments;
    command_line = (struct range){0};
    for (size_t i = 0; i < regions->count; i++) {
        const struct region *region = &regions->list[i];
        struct range range = region->range;
        if (region->flags & REGION_GROWS_DOWN && range.start <= arguments && arguments < range.end)
            command_line = (struct range){arguments / PAGE_BYTES * PAGE_BYTES, range.end};
        /* What is writable comes back with the task. What is modified but read-only does not. */
        if (region->flags & REGION_FILE &&
            (region->protection & PROT_WRITE || !(region->flags & REGION_MODIFIED)))
            SYS(madvise, range.start, range.end - range.start, MADV_DONTNEED);
    }
    unmap_plain_memory(regions);
}

void home_memory_prepare(void)
{
    sys_unmap(command_line);
    command_line = (struct range){0};
    /* The kernel lowers the break only over mapped memory, and raises it only over free memory. */
    uintptr_t old_end = page_up((uintptr_t)SYS(brk, 0));
    uintptr_t new_end = page_up(traveller.program_break);
    if (new_end < old_end)
        sys_map((struct range){new_end, old_end}, PROT_NONE, 0);
    SYS(brk, traveller.program_break);
    sys_unmap((struct range){old_end, new_end});
}

void home_memory_clear(void)
{
    unmap_plain_memory(regions_read((uintptr_t)traveller.departure.page, false));
}

void home_memory_reattach(void)
{
    if (had_rseq)
        call_rseq(0);
}
