/* Replaces daemons that have been killed or stopped, for as long as any one survives. One that has ended of
 * its own accord, on SIGTERM or `pvmlb stop`, says so first and is left alone. */
#ifndef PVMLB_LBD_REVIVAL_H
#define PVMLB_LBD_REVIVAL_H

#include "wire/channel.h"

/* The dispatcher then watches the other daemons, and each of those the dispatcher. */
void revival_start(void);
/* Tells whoever watches this daemon not to replace it. */
void revival_resign(void);
channel_handler revival_hear_resignation;

#endif
