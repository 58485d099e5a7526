/* Keeps a task's clocks those of its home, and its CPU time whole, wherever it runs. libc reads clocks
 * through the vDSO, past any filter, so its functions are interposed. */
#ifndef PVMLB_PVMHOOK_CLOCKS_H
#define PVMLB_PVMHOOK_CLOCKS_H

#include "migrate/departure.h"

/* Called on the main thread. */
struct clock_shift *clocks_shift(void);
/* A forked child is at home, and its CPU time starts at zero. */
void clocks_reset(void);

#endif
