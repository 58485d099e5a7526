/* Carries out the dispatcher's order to move a task whose home is here, wherever it is now: gets a
 * restorer ready on the target, gives the task or its deputy the link to it, and reports how that went. */
#ifndef PVMLB_LBD_MOVES_H
#define PVMLB_LBD_MOVES_H

#include "wire/channel.h"

/* Answers {"bytes", "seconds"}, or {"error", "target_failed"}. */
channel_handler moves_order;

/* The process PID has come for its order, on the connection FD. */
void moves_hand_over(int pid, int fd);

#endif
