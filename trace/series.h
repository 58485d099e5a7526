/* A whole trace in memory, as the models want it. */
#ifndef PVMLB_TRACE_SERIES_H
#define PVMLB_TRACE_SERIES_H

#include "predict/model.h"
#include "trace/trace.h"

enum { MOST_LOADED_ROWS = 10 * 1000 * 1000 };

/* The values without the gaps, after PAST_SAMPLES copies of the first. The caller frees STORAGE. */
struct series {
    float *storage;
    struct history history;
};

bool series_load(const char *path, struct trace_hints hints, struct series *series, struct error *error);

#endif
