/* The options that the `pvmlb predict` commands share. */
#ifndef PVMLB_CLI_PREDICT_OPTIONS_H
#define PVMLB_CLI_PREDICT_OPTIONS_H

#include "cli/commands.h"
#include "config/settings.h"
#include "predict/forecaster.h"
#include "trace/series.h"

struct predict_options {
    struct settings settings;
    struct forecaster_settings forecaster;
    struct trace_hints hints;
    struct knowledge knowledge; /* to start from */
};

/* Returns 0, or the exit status. */
int predict_options_read(const struct options *options, struct predict_options *read);
struct forecaster *predict_options_forecaster(const struct predict_options *options);

#endif
