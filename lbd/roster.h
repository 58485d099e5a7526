/* The dispatcher's part in starting daemons: which hosts lack one, and whose keys are welcome. */
#ifndef PVMLB_LBD_ROSTER_H
#define PVMLB_LBD_ROSTER_H

#include "lbd/members.h"

/* {"version", "hosts", "settings"?, "retry"?} gives PVM's hosts. Answers {"failed", "missing", "port",
 * "key"}. */
channel_handler roster_update;
/* With {"settings"}, answers {"silent"} once the other hosts have them. Without, answers those in force. */
channel_handler roster_configure;
/* {"host"} as its daemon is started, and then {"host", "key"} or {"host", "failed"}. */
channel_handler roster_admit;
/* Answers {"missing"} once every admitted daemon has reported, or after a while. */
channel_handler roster_await;

/* {"settings", "name"}, as that host's daemon wants them. */
json_t *roster_settings_of(int number);
struct member *roster_expecting(const struct key *identity);
/* A spawn has listed this host. If it is new, daemons are launched in the background. */
void roster_notice(int number);
/* Launches them on all hosts that lack one. */
void roster_extend(void);

#endif
