/* Receives other hosts' tasks. The connection on which a visit is asked for becomes the task's link. */
#ifndef PVMLB_LBD_VISITS_H
#define PVMLB_LBD_VISITS_H

#include "wire/channel.h"

channel_handler visits_request;
/* Sends all visitors home, answers when they have gone, and takes no more for a while. */
channel_handler visits_vacate;

/* Tells each visitor how far it may grow, or to go home if the host needs the memory back. */
void visits_share_memory(void);

#endif
