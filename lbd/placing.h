/* The dispatcher's answer to a hooked spawn. */
#ifndef PVMLB_LBD_PLACING_H
#define PVMLB_LBD_PLACING_H

#include "wire/channel.h"

/* {"policy", "program", "tasks", "hosts"}; a host that the spawn may not use is given as a negative number.
 * Answers {"counts"}, which is empty if PVM is to choose. */
channel_handler placing_request;

#endif
