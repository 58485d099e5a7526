/* The report's picture of which task ran where: a band for each host, and in it a lane for each task at a
 * time. */
#ifndef PVMLB_CLI_TIMELINE_H
#define PVMLB_CLI_TIMELINE_H

#include <jansson.h>

enum { PAGE_WIDTH = 1000, PAGE_LEFT = 130, PAGE_RIGHT = PAGE_WIDTH - 20 };

struct period {
    double from_s;
    double until_s;
};

double period_x(struct period period, double time_s);
/* Lines of HEIGHT, and their times below. */
void period_draw_axis(FILE *file, struct period period, int height);
/* Cut short to fit the left margin. */
void draw_host_name(FILE *file, const char *name, int y);

/* From the dispatcher's "stints". Returns the number of tasks. With no FILE, only counts them. */
size_t timeline_draw(FILE *file, struct period period, const json_t *entries);

#endif
