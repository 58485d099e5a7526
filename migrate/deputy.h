/* The process that a moved task leaves behind. It keeps the pid, descriptors, timers, children and signal
 * dispositions, makes the task's calls, and ends as the task ends. */
#ifndef PVMLB_MIGRATE_DEPUTY_H
#define PVMLB_MIGRATE_DEPUTY_H

#include "migrate/link.h"
#include "migrate/regions.h"

/* The link on which the next move is to be prepared. */
struct link *deputy_spare_link(void);

/* Takes over once a move on the spare link is committed. Returns into the task when it comes home. */
_Noreturn void deputy_run(const struct regions *regions);

#endif
