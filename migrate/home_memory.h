/* The home process's memory while its task is away. */
#ifndef PVMLB_MIGRATE_HOME_MEMORY_H
#define PVMLB_MIGRATE_HOME_MEMORY_H

#include "migrate/regions.h"

/* Frees all but the mappings of files and the command line. */
void home_memory_release(const struct regions *regions);
/* Makes room for the image whose traveller has just been received. */
void home_memory_prepare(void);
/* Drops an image that could not be restored. */
void home_memory_clear(void);
/* Tells the kernel again about what it keeps in the task's memory. */
void home_memory_reattach(void);

#endif
