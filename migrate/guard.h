/* The seccomp filter around a visitor, and the answers to what it traps. A call runs here if it touches
 * only the process, goes to the deputy if its arguments are known, and otherwise sends the task home. */
#ifndef PVMLB_MIGRATE_GUARD_H
#define PVMLB_MIGRATE_GUARD_H

#include "migrate/sys.h"

/* Installs the task's signal handlers, the tick and the filter. */
bool guard_install(void);

/* Answers the trapped call in the visitor's frame. False if the signal was not a trap. */
bool guard_answer(const siginfo_t *info);

/* Brings the traveller's record of a signal's action up to date. */
void guard_refresh_action(int signal);

#endif
