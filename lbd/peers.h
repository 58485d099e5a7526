/* This host's part in the group policy: feeds policy/group.h, and carries its messages. Needs no dispatcher
 * once it knows its group. */
#ifndef PVMLB_LBD_PEERS_H
#define PVMLB_LBD_PEERS_H

#include "wire/channel.h"

/* {"hosts": [as members_address makes them]} */
channel_handler peers_regroup;
/* From a peer. If it is a request, it is answered with {"given"}. */
channel_handler peers_notice;

/* After each sample or change of tasks. */
void peers_review(void);

#endif
