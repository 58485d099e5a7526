/* The options that the `pvmlb predict` commands share. Each function complains if it returns false. */
#ifndef PVMLB_CLI_PREDICT_OPTIONS_H
#define PVMLB_CLI_PREDICT_OPTIONS_H

#include "cli/commands.h"
#include "config/settings.h"
#include "predict/forecaster.h"
#include "trace/trace.h"

/* For the commands that hold a whole trace in memory. */
enum { MOST_LOADED_ROWS = 10 * 1000 * 1000 };

struct predict_options {
    struct settings settings;
    struct forecaster_settings forecaster;
    struct trace_hints hints;
    struct knowledge knowledge; /* to start from */
};

/* Returns 0, or the exit status. */
int predict_options_read(const struct options *options, struct predict_options *read);
struct forecaster *predict_options_forecaster(const struct predict_options *options);

/* A trace's values without its gaps, after PAST_SAMPLES copies of the first. */
struct series {
    float *storage;
    struct history history;
};

bool series_load(const char *path, struct trace_hints hints, struct series *series);

#endif
