/* The dispatcher, in the master's daemon: feeds policy/ with the hosts' messages, and sends out its orders.
 */
#ifndef PVMLB_LBD_DISPATCH_H
#define PVMLB_LBD_DISPATCH_H

#include "policy/flights.h"
#include "wire/channel.h"

/* Returns the socket on which the master's own node talks to it. */
int dispatch_start(void);

/* Forgets a host that PVM no longer has. Its daemon may have been cut off before it could say so. */
void dispatch_dismiss(int number);

/* Whether a daemon with this public key has been admitted. */
bool dispatch_expects(const struct key *identity);
channel_handler dispatch_join;

/* For a command on the master itself, which is spared the way through the uplink. */
channel_handler dispatch_serve;

const struct flights *dispatch_flights(void);

#endif
