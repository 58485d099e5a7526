/* For `pvmlb doctor`: whether the daemons can reach one another, and tasks can move between them. */
#ifndef PVMLB_LBD_REACH_H
#define PVMLB_LBD_REACH_H

#include "wire/channel.h"

/* To the dispatcher. Answers {"unreachable": [[from, to]], "unlike": [[host, other, obstacle]]}, by name. */
channel_handler reach_examine;
/* To a host: {"hosts"} as members_address makes them. Tries the next few after itself, and answers
 * {"failed"}. */
channel_handler reach_peers;
channel_handler reach_pong;

#endif
