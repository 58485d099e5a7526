/* `pvmlb why`: weighs a task's move to each host, as the policy would. */
#ifndef PVMLB_LBD_WHY_H
#define PVMLB_LBD_WHY_H

#include "wire/channel.h"

/* To the dispatcher: {"tid", "host", "bytes"} of a task. Answers {"last_move", "held", "hosts": [{"name",
 * "verdict"}]}. */
channel_handler why_request;
/* To the host where it runs: {"tid"}. Answers {"offer"} of that task alone, and {"held"} if it may not be
 * offered. */
channel_handler why_explain;

#endif
