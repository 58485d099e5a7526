/* The deputy's half of streams.h. */
#ifndef PVMLB_MIGRATE_DEPUTY_STREAMS_H
#define PVMLB_MIGRATE_DEPUTY_STREAMS_H

#include "migrate/link.h"

/* Makes libpvm's select, and queues previews of its sockets. */
long deputy_streams_select(struct link *task, long number, const long arguments[6]);

void deputy_streams_apply(struct link *task, struct message message);

/* pvmd drops what it has not yet read from a task that exits, and writing behind gives it less time. */
void deputy_streams_drain(void);

#endif
