/* What the SVG plot and the HTML report have in common. */
#ifndef PVMLB_CLI_MARKUP_H
#define PVMLB_CLI_MARKUP_H

#include "base/base.h"

#include <stdio.h>

#define LOAD_COLOUR "#8a94a0"
#define FORECAST_COLOUR "#c8401e"

/* Safe between tags and in a quoted attribute. */
void write_text(FILE *file, const char *text);
/* 1, 2 or 5 times a power of ten, giving about five steps. */
double tick_step(double range);

/* Refuses a file that has something in it, unless MARK is near its start. KIND is "an SVG file", or the like.
 */
bool may_replace(const char *path, const char *mark, const char *kind, struct error *error);
bool write_markup(const char *path, void (*write)(FILE *file, const void *context), const void *context,
                  struct error *error);

#endif
