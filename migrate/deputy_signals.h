/* The deputy's signals. Its mask and dispositions mirror the task's, so the kernel itself ignores, stops,
 * kills or holds back as it would have. Only a signal with a handler is caught, to be passed on; the rest
 * then wait until the task's next call tells its new mask. */
#ifndef PVMLB_MIGRATE_DEPUTY_SIGNALS_H
#define PVMLB_MIGRATE_DEPUTY_SIGNALS_H

#include "migrate/link.h"

void deputy_signals_take_over(void);
void deputy_signals_hand_back(void);
long deputy_signals_mirror(int signal, const struct kernel_action *action);

void deputy_signals_set_mask(uint64_t mask);
uint64_t deputy_signals_last_mask(void);
void deputy_signals_block_all(void);
bool deputy_signals_take(siginfo_t *caught);

/* Lets input on this descriptor interrupt a blocking call. */
void deputy_signals_watch(int fd);
/* Waits for the task's next message. False if a signal or the daemon came first. */
bool deputy_signals_await(struct link *task);
/* Makes a call that a signal or the end of the link interrupts. If it RESTARTS without trace, an order to
 * move interrupts it too. Returns RESULT_RESTART if the task is to make it again. */
long deputy_signals_blocking_call(struct link *task, long number, const long arguments[6], bool restarts);
/* The same for libpvm's select, in fewer calls. */
long deputy_signals_select(struct link *task, long number, const long arguments[6]);

#endif
