/* Packs a trapped call for the deputy, and unpacks its answer into the task's memory. */
#ifndef PVMLB_MIGRATE_FORWARD_H
#define PVMLB_MIGRATE_FORWARD_H

#include "migrate/sys.h"

/* In place of a result: nothing was done, and the call can only be made at home. */
enum { RESULT_NEEDS_HOME = RESULT_RESTART - 1 };

/* EXTRA_TRAITS are added to the call's own. */
long forward(long number, const long arguments[6], uint16_t extra_traits);

#endif
