/* How a command reaches the daemon on its host, and the run folder. */
#ifndef PVMLB_WIRE_CONTROL_H
#define PVMLB_WIRE_CONTROL_H

#include "base/base.h"

#include <jansson.h>

/* Takes over MESSAGE. NULL on failure, with errno ECONNREFUSED if no daemon runs here, ETIMEDOUT if it did
 * not answer, and EREMOTE if it answered with an error. */
json_t *control_call(const char *type, json_t *message, double patience_s, struct error *error);
/* So that it can be replaced: were it to wake later, it would remove its successor's sockets. */
bool control_kill_daemon(bool only_if_stopped);

/* rundir_ensure, with an explanation. */
bool rundir_make(struct error *error);
/* Waits for the lock on starting things. Returns its descriptor, or -1. */
int rundir_lock(struct error *error);
bool rundir_is_locked(void);

#endif
