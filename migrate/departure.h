/* The contract between the hook, the daemon and the restorer.
 *
 * The restorer is a static program without libc, linked at an address that no program uses. The daemon
 * executes it to receive a visitor, and the hook maps it into a task that is to leave. So the code that
 * moves a task has one address in every process involved, and is never part of the image. */
#ifndef PVMLB_MIGRATE_DEPARTURE_H
#define PVMLB_MIGRATE_DEPARTURE_H

#include "wire/task_page.h"

#include <time.h>

enum {
    RESTORER_LINK_FD = 3,
    RESTORER_PAGE_FD = 4,
    RESTORER_FIRST_FILE_FD = 5, /* the files of struct held_files follow, in order */
    DEPART_ENTRY_OFFSET = 16,   /* of depart_entry, from the restorer's entry point */
    SHIFTED_CLOCKS = CLOCK_TAI + 1,
};

/* Before a task is frozen, its daemon sends the restorer the image's likely size as a uint64_t, and waits for
 * one byte in answer. */

/* glibc maps this shared in any program that sets a locale, and never changes it in place. */
#define HARMLESS_SHARED_FILE "/gconv-modules.cache"

/* Lives in the hook, which adds it to what the clocks of the current host say. */
struct clock_shift {
    volatile uint32_t arrivals;                /* a reading is good only if this did not change meanwhile */
    volatile clockid_t source[SHIFTED_CLOCKS]; /* which is read in its place */
    volatile int64_t by_ns[SHIFTED_CLOCKS];
};

/* Answers a call on one of libpvm's sockets at once, or returns a negative number. Costs a tenth of a trap.
 */
typedef long stream_shortcut(long number, const long arguments[6]);

struct departure {
    uint32_t version;
    int32_t tick_timer;
    struct task_page *page;
    struct clock_shift *clocks;
    stream_shortcut *volatile *shortcut; /* set while the task is away */
    const char *arguments; /* the deputy keeps the stack from here up, so that `ps` still names it */
    uintptr_t rseq_area;
    uint32_t rseq_bytes;
};

/* Called from the tick's handler, with its context. Returns from that signal, here or on another host. */
typedef void depart_entry(void *context, const struct departure *departure);

#endif
