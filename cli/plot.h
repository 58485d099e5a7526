/* Load against forecast, as an SVG file. */
#ifndef PVMLB_CLI_PLOT_H
#define PVMLB_CLI_PLOT_H

#include "base/base.h"

struct plot {
    const char *title;
    const char *model;
    size_t first_sample;
    size_t count;
    const float *loads;
    const float *forecasts;
};

/* Replaces only a file that is an SVG already. */
bool plot_write(const char *path, const struct plot *plot, struct error *error);

#endif
