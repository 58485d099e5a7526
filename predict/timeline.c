#include "predict/timeline.h"

const char *const presence_names[] = {"available", "busy", "off", NULL};

struct metrics timeline_metrics(const uint8_t *states, size_t count, enum presence state)
{
    struct metrics metrics = {0};
    for (size_t i = 0, first = 0; i < count; i++) {
        if (states[i] != state)
            continue;
        first = metrics.count++ == 0 ? i : first;
        metrics.clustering += i == 0 || states[i - 1] != state;
        metrics.scope = i - first + 1;
        metrics.cohesion = (double)metrics.count / (double)metrics.clustering;
        metrics.stability = metrics.cohesion / (double)metrics.scope;
    }
    return metrics;
}
