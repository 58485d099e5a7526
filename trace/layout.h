/* Works out a trace's separator and columns, from its first row of data and the line above that. */
#ifndef PVMLB_TRACE_LAYOUT_H
#define PVMLB_TRACE_LAYOUT_H

#include "trace/lines.h"

struct layout {
    char separator;
    int column_count;
    int time_column;  /* -1 if there is none */
    int clock_column; /* the time of day, where that is apart from the date; or -1 */
    int value_column;
};

/* Whether it has a usual name for times, and a separator. */
bool layout_is_header(const struct line *line);

/* TRACE_ROW if LINE is data, TRACE_END if it is not, or TRACE_FAILED with a cause. */
enum trace_status layout_find(const struct line *above, const struct line *line, const char *wanted_column,
                              struct layout *layout, struct error *cause);

#endif
