/* A load trace: rows of time and value, as people export them. It is read a row at a time. */
#ifndef PVMLB_TRACE_TRACE_H
#define PVMLB_TRACE_TRACE_H

#include "base/base.h"
#include "trace/cell.h"

enum { TRACE_LINE_LIMIT_BYTES = 64 * 1024, TRACE_COLUMN_LIMIT = 256 };

/* For files that do not say. All zero by default. */
struct trace_hints {
    const char *column; /* of the values: its heading, or its number from 1 */
    struct spelling spelling;
    const char *const *words; /* if not NULL, the values are these, and read as their positions */
};

struct trace_row {
    double seconds; /* the row's number from 0, in a file without times */
    double value;   /* NAN for a gap */
};

enum trace_status { TRACE_ROW, TRACE_END, TRACE_FAILED };

struct trace;

/* "-" is standard input. */
struct trace *trace_open(const char *path, struct trace_hints hints, struct error *error);
void trace_close(struct trace *trace);

/* Whether the times so far have been dates that name no offset from UTC. */
bool trace_has_wall_times(const struct trace *trace);

/* An error reads "FILE:LINE: cause". A file without any value is one. */
enum trace_status trace_next(struct trace *trace, struct trace_row *row, struct error *error);

#endif
