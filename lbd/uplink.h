/* This daemon's connection to the dispatcher. The master's goes through a socket pair to itself. */
#ifndef PVMLB_LBD_UPLINK_H
#define PVMLB_LBD_UPLINK_H

#include "wire/channel.h"

void uplink_attach(int fd);
void uplink_join(void);

/* Sends the visitors home, waits a while for them and for this host's own tasks, answers and ends. */
void uplink_wind_down(struct reply *reply);

#endif
