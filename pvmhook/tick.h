/* A timer on the task's own CPU clock, at which it looks for an order to move. Unlike a signal from
 * outside, it cannot arrive while the task sleeps. */
#ifndef PVMLB_PVMHOOK_TICK_H
#define PVMLB_PVMHOOK_TICK_H

#include "wire/task_page.h"

bool tick_start(struct task_page *page);

#endif
