/* libpvmhook.so is preloaded into programs that know nothing of it. It uses only libc, prints nothing but one
 * piece of advice, and wherever something fails it leaves the program to run as under stock PVM. */
#ifndef PVMLB_PVMHOOK_HOOK_H
#define PVMLB_PVMHOOK_HOOK_H

#include <limits.h>
#include <stdbool.h>

#define INTERPOSED __attribute__((visibility("default")))

/* This library's own file. */
const char *hook_path(void);
/* PART is one of base/install.h. Safe in a signal handler once hook_path has been called. */
void hook_part_path(char path[PATH_MAX], const char *part);

/* Whether a list in the form of LD_PRELOAD or PVM_EXPORT has ITEM. */
bool list_has(const char *list, const char *item);

#endif
