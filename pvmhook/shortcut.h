/* While the task is away, libpvm's calls on its sockets can mostly be answered without a trap. */
#ifndef PVMLB_PVMHOOK_SHORTCUT_H
#define PVMLB_PVMHOOK_SHORTCUT_H

#include "migrate/departure.h"

extern stream_shortcut *volatile shortcut;

/* Negative if the call has to be made after all. */
static inline long shortcut_try(long number, long first, const void *second, const void *third,
                                const void *fourth, const void *fifth)
{
    stream_shortcut *answer = shortcut;
    return answer ? answer(number, (long[6]){first, (long)second, (long)third, (long)fourth, (long)fifth})
                  : -1;
}

#endif
