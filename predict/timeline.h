/* Whether a host was there to be used, step by step; and the measures of such a sequence (Salinas et al.,
 * 2012). */
#ifndef PVMLB_PREDICT_TIMELINE_H
#define PVMLB_PREDICT_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum presence { PRESENCE_AVAILABLE, PRESENCE_BUSY, PRESENCE_OFF, PRESENCE_UNKNOWN };
extern const char *const presence_names[]; /* of the known ones; ends with NULL */

enum {
    STEP_S = 300,
    STEPS_PER_HOUR = 3600 / STEP_S,
    STEPS_PER_DAY = 24 * STEPS_PER_HOUR,
    MOST_TIMELINE_DAYS = 3660
};

/* How its times give the weekday and the hour. */
enum reckoning {
    RECKON_IN_ZONE,     /* seconds since 1970, in this process's time zone */
    RECKON_AS_WRITTEN,  /* the same, for a clock whose zone is unknown */
    RECKON_FROM_MONDAY, /* second 0 is a Monday, 00:00 */
};

/* The caller frees STATES. */
struct timeline {
    int64_t start_s; /* a multiple of STEP_S */
    enum reckoning reckoning;
    size_t count;
    uint8_t *states; /* enum presence */
};

static inline int64_t timeline_time_s(const struct timeline *timeline, size_t step)
{
    return timeline->start_s + (int64_t)step * STEP_S;
}

struct metrics {
    size_t count;      /* steps in the state */
    size_t clustering; /* unbroken runs of it */
    size_t scope;      /* steps from its first to its last */
    double cohesion;   /* count / clustering */
    double stability;  /* cohesion / scope */
};

/* All zero for a state that does not occur. */
struct metrics timeline_metrics(const uint8_t *states, size_t count, enum presence state);

#endif
