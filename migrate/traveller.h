/* All that a moving task takes along besides its memory. */
#ifndef PVMLB_MIGRATE_TRAVELLER_H
#define PVMLB_MIGRATE_TRAVELLER_H

#include "migrate/departure.h"
#include "migrate/door.h"
#include "wire/hook_protocol.h"

#include <sys/resource.h>

enum {
    SIGNAL_COUNT = 64,
    MAX_PENDING = 32,
    MAX_KERNEL_RANGES = 4,
    MAX_FILE_RANGES = 4096,
    MEMORY_LIMITS = 3
};

/* A mapping of a file. The deputy keeps it, so that it is the same mapping when the task comes home. */
struct file_range {
    struct range range;
    struct file_id file; /* all 0 unless the mapping is read-only and has just the file's bytes */
    uint64_t offset;
};

struct traveller {
    struct departure departure;
    ucontext_t *frame;
    struct thread_registers registers;
    struct kernel_action actions[SIGNAL_COUNT + 1]; /* as the program set them */
    struct rlimit limits[MEMORY_LIMITS];
    struct range kernel_ranges[MAX_KERNEL_RANGES]; /* the vDSO and its data, in order */
    struct range vdso;
    uintptr_t program_break;
    int64_t cpu_ns;
    int64_t monotonic_ns; /* by home's clock, when it froze */
    int32_t pid;
    int32_t tid;
    int32_t niceness;
    uint32_t in_pvm_wait;
    char name[16];
    uint32_t pending_count; /* signals that reached a visitor but not yet its handlers */
    siginfo_t pending[MAX_PENDING];
    uint32_t file_count;
    struct file_range files[MAX_FILE_RANGES]; /* in order; only FILE_COUNT of them travel */
};

/* What the deputy tells a restored task as it lets it run. */
struct go {
    int64_t clocks_ns[SHIFTED_CLOCKS];
    struct door door;
    int32_t deputy_fds[2]; /* of the link and the door at home, which the task must not touch */
};

extern struct traveller traveller;
extern const int memory_limits[MEMORY_LIMITS];

static inline size_t traveller_bytes(void)
{
    return offsetof(struct traveller, files) + traveller.file_count * sizeof *traveller.files;
}

/* Notes what is read the same way at home and away. */
void traveller_freeze(ucontext_t *frame);
/* Queues the pending signals again. */
void traveller_release_signals(void);
void traveller_read_home_clocks(int64_t clocks_ns[SHIFTED_CLOCKS]);
/* Sets the task's clocks by GO, or by this host's if that is NULL. */
void traveller_arrive(const struct go *go);
void traveller_step_wall_clocks(int64_t by_ns);
/* Sets on those of the task's clocks that lag behind a reading of home's. */
void traveller_catch_up_clocks(const int64_t home_ns[SHIFTED_CLOCKS]);
_Noreturn void traveller_resume(void);

/* The first file range that ends after ADDRESS, or NULL. */
const struct file_range *traveller_file_from(uintptr_t address);
bool traveller_has_file_in(struct range range);
/* False inside the vDSO, whose path through its data pages depends on the host. */
bool traveller_can_freeze(const ucontext_t *frame);

#endif
