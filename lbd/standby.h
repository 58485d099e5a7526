/* The dispatcher's part in standby: chooses hosts to put to sleep and to wake, and has lbd/power.h do it. */
#ifndef PVMLB_LBD_STANDBY_H
#define PVMLB_LBD_STANDBY_H

#include "wire/channel.h"

/* Takes over the hosts that the dispatcher before had put to sleep. */
void standby_start(void);

/* {"name"} or {"host"}, or neither for all. Wakes it and keeps it awake for a while. Answers {"host",
 * "failed"}: its number now, and the names of those that did not wake. */
channel_handler standby_wake;
/* From the helper: {"name", "tids"} of all other tasks. An answer without an error commits the host to sleep.
 */
channel_handler standby_may_sleep;
/* {"entries"} of a host file, with whose options the hosts are added again. Answers all that it has. */
channel_handler standby_note_entries;

/* Whether the host that had this number is asleep, or on its way. */
bool standby_has_taken(int number);
/* PVM has been left to place some tasks, and may choose any host. */
void standby_note_blind_spawn(void);
/* The hosts that PVM lacks at present. TROUBLE may be NULL. */
void standby_each(void (*visit)(const char *name, const char *state, const char *trouble, void *context),
                  void *context);

#endif
