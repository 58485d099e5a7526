#ifndef PVMLB_PVMHOOK_SPAWN_H
#define PVMLB_PVMHOOK_SPAWN_H

#include <stdbool.h>

/* False in a program whose libpvm is linked in, and so calls itself without passing the hook. */
bool spawn_is_hooked(void);

#endif
