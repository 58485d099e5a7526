/* Measures this host's link, by timing a short burst to the master. Moves later correct the figure. */
#ifndef PVMLB_LBD_PROBE_H
#define PVMLB_LBD_PROBE_H

#include "wire/channel.h"

/* Hosts take their turns, so that they do not measure one another. */
void probe_start(void);
/* On the master: swallows the burst, and then closes the connection. */
channel_handler probe_sink;

/* The shortest that the kernel has seen on a TCP connection. */
double socket_round_trip_s(int fd);

#endif
