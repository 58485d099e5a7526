/* One page of a file in the run folder, shared by a task and its host's daemon. The task keeps no
 * descriptor; its mapping holds a lock on the file, so the lock ends with the task or its next exec.
 * A moved task has two pages: its deputy's at home, and one on the host that it visits. */
#ifndef PVMLB_WIRE_TASK_PAGE_H
#define PVMLB_WIRE_TASK_PAGE_H

#include "wire/hook_protocol.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    TASK_PAGE_BYTES = 4096,
    /* glibc keeps this signal out of every set, mask and handler that a program can name. */
    TICK_SIGNAL = 32,
    TICK_NS = 4000000,       /* of the task's own CPU time */
    POKE_PATIENCE_MS = 1000, /* by then, the daemon has died before sending its signal */
};

enum move_outcome {
    MOVE_DONE,
    /* The task is what stands in the way. */
    MOVE_THREADS,
    MOVE_SHARED_MEMORY,
    MOVE_SPECIAL_MEMORY,
    MOVE_CPU_TIMER,
    MOVE_TRACED,
    MOVE_UNREADABLE,
    MOVE_NO_DESCRIPTOR,
    MOVE_NO_RESTORER,
    MOVE_UNSUPPORTED,
    MOVE_LAST_TASK_FAULT = MOVE_UNSUPPORTED,
    /* The target or the network is. */
    MOVE_NO_MEMORY,
    MOVE_LIMITS,
    MOVE_NO_GUARD,
    MOVE_LINK_FAILED,
};

enum order_state { ORDER_NONE, ORDER_PENDING, ORDER_TAKEN };

/* The daemon may signal a task only after changing WAITING to POKED. The task does not leave its wait
 * while POKED, so the signal never cuts short one of the program's own sleeps. */
enum wait_state { TASK_BUSY, TASK_WAITING, TASK_POKED };

struct task_page {
    uint32_t version;
    int32_t pid;
    int32_t tid;
    uint32_t spawned; /* by pvmd, not from a shell */
    uint32_t visitor;
    uint32_t pinned;
    char name[128];
    char policy[16];
    char hook_socket[108];
    _Atomic uint32_t order;      /* enum order_state; to a visitor, an order means "go home" */
    _Atomic uint32_t wait;       /* enum wait_state */
    _Atomic int32_t away_host;   /* 0 at home */
    _Atomic uint32_t moves;      /* trips home included */
    _Atomic uint32_t trips;      /* returns for a call that only home could answer */
    _Atomic uint32_t obstacle;   /* enum move_outcome: what in the task stopped its last move */
    _Atomic uint64_t calls;      /* libpvm's waits, and forwarded calls: each costs a round trip when away */
    _Atomic uint64_t polls;      /* libpvm's looks that do not wait: these cost one a millisecond at most */
    _Atomic int64_t cpu_base_ns; /* the task's CPU time, less this process's */
    _Atomic uint64_t pool_bytes; /* for the deputy to fault in before it acts on the pending order */
    _Atomic int64_t room_bytes;  /* a visitor that grows beyond this resident size goes home */
    double credit_s;             /* that a visitor brings: see struct watch */
    uint32_t claims_hosts; /* its hook sees its spawns and requests for notice, and wakes the hosts that they
                              name */
    uint8_t watched_hosts[(MAX_HOSTS + 1) / 8]; /* a bit for each of whose deletion it has asked for notice */
};

/* Ends a wait that began by storing TASK_WAITING. False while a poke is on its way. */
static inline bool task_page_end_wait(struct task_page *page)
{
    uint32_t state = TASK_WAITING;
    return atomic_compare_exchange_strong(&page->wait, &state, TASK_BUSY) || state == TASK_BUSY;
}

static inline void task_page_note_poke(struct task_page *page)
{
    uint32_t state = TASK_POKED;
    atomic_compare_exchange_strong(&page->wait, &state, TASK_WAITING);
}

static inline bool task_page_swap_order(struct task_page *page, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&page->order, &from, to);
}

/* Makes a locked page file that starts as INITIAL. Returns its descriptor, or -1. */
int task_page_create(const char *path, const struct task_page *initial);

const char *move_outcome_text(uint32_t outcome);

#endif
