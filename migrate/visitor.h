/* A task away from home, while it is inside the restorer: its talk with the deputy, and its next move. */
#ifndef PVMLB_MIGRATE_VISITOR_H
#define PVMLB_MIGRATE_VISITOR_H

#include "migrate/call.h"
#include "migrate/link.h"

struct visitor {
    struct link deputy;
    ucontext_t *frame;
    long pid;              /* on this host */
    int deputy_fds[2];     /* as in struct go */
    bool blocks_sigsys;    /* as far as the program knows */
    bool trusts_addresses; /* during one of libpvm's own calls */
    bool signal_raised;    /* since the task entered the restorer */
};

extern struct visitor visitor;

/* The signal mask as the program believes it to be. */
uint64_t visitor_mask(void);
void visitor_set_mask(uint64_t mask);

/* Has the deputy make a call whose memory is in call_memory. */
long visitor_ask(struct call *call);
/* The same for a call that cannot block, and so need not wait for a signal's handler. */
long visitor_insist(struct call *call);

/* Returns only if the task stays here. */
void visitor_freeze(enum freeze_cause cause);
_Noreturn void visitor_exit(int status);

/* Copies from and to the task's memory. False for a bad address. */
bool visitor_copy_in(void *to, long address, size_t bytes);
bool visitor_copy_out(long address, const void *from, size_t bytes);

/* Every trap and tick enters here. */
_Noreturn void visitor_on_signal(int signal, siginfo_t *info, ucontext_t *frame);

#endif
