/* Carries out a policy's order to move a task whose home is here, wherever it is now: gets a
 * restorer ready on the target, gives the task or its deputy the link to it, and reports how that went. */
#ifndef PVMLB_LBD_MOVES_H
#define PVMLB_LBD_MOVES_H

#include "policy/flights.h"
#include "wire/channel.h"

/* Answers {"bytes", "seconds"}, or {"error", "target_failed"}. */
channel_handler moves_order;

/* The process PID has come for its order, on the connection FD. */
void moves_hand_over(int pid, int fd);

bool moves_under_way(int tid);

/* For whoever gives the order. Takes over TARGET, which is as members_address makes it. */
void moves_ask_home(struct channel *home, const struct move *move, json_t *target, channel_answered *answered,
                    void *context);
/* Reads and logs the answer, which may be NULL. FROM and TO are the hosts' names. */
struct move_end moves_conclude(const struct move *move, const json_t *answer, const char *from,
                               const char *to);

#endif
