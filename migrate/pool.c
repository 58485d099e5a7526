#include "migrate/pool.h"

#include <sys/mman.h>

enum { LEAST_POOL_BYTES = 16 << 20, STEP_BYTES = 8 << 20, GAP_BYTES = 1 << 30 };

static struct range pool;
static uint64_t bypassed_bytes;

void pool_fill(uint64_t bytes, int64_t patience_ns)
{
    uintptr_t start = roundup(own_range().end, GAP_BYTES);
    struct range wanted = {start, start + page_up(bytes) + 2UL * HUGE_PAGE_BYTES};
    if (bytes < LEAST_POOL_BYTES || !sys_map(wanted, PROT_READ | PROT_WRITE, 0))
        return;
    pool = wanted;
    bypassed_bytes = 0;
    SYS(madvise, start, pool.end - start, MADV_HUGEPAGE);
    int64_t began_ns = sys_clock_ns(CLOCK_MONOTONIC);
    for (uintptr_t at = start; at < pool.end && sys_clock_ns(CLOCK_MONOTONIC) - began_ns < patience_ns;
         at += STEP_BYTES)
        SYS(madvise, at, MIN(STEP_BYTES, pool.end - at), MADV_POPULATE_WRITE);
}

bool pool_supply(struct range range)
{
    /* Huge pages stay whole only at the same offset within one. */
    uintptr_t from = pool.start + (range.start - pool.start) % HUGE_PAGE_BYTES;
    size_t bytes = range.end - range.start;
    if (from + bytes > pool.end ||
        SYS(mremap, from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, range.start) != (long)range.start)
        return false;
    sys_unmap((struct range){pool.start, from});
    pool.start = from + bytes;
    return true;
}

void pool_note_bypass(uint64_t bytes)
{
    bypassed_bytes += bytes;
    if (bypassed_bytes > LEAST_POOL_BYTES)
        pool_drop();
}

void pool_drop(void)
{
    sys_unmap(pool);
    pool = (struct range){0};
}
