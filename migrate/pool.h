/* Memory that a restorer or deputy faults in while the task still runs, and hands to the image's large
 * regions. On a virtual machine, whose idle memory goes back to the hypervisor, the faults take longer than
 * the copy. */
#ifndef PVMLB_MIGRATE_POOL_H
#define PVMLB_MIGRATE_POOL_H

#include "migrate/sys.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* What is not faulted in within PATIENCE_NS is left for when it is written. */
void pool_fill(uint64_t bytes, int64_t patience_ns);
/* Moves zeroed, writable memory over RANGE. False if the pool has too little. */
bool pool_supply(struct range range);
/* To be told of memory taken elsewhere. The pool is dropped before both together need much more room. */
void pool_note_bypass(uint64_t bytes);
void pool_drop(void);

#endif
