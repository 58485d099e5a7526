/* The lines of a text file, split into fields. */
#ifndef PVMLB_TRACE_LINES_H
#define PVMLB_TRACE_LINES_H

#include "trace/trace.h"

#include <stdio.h>

struct line {
    long number;
    char text[TRACE_LINE_LIMIT_BYTES + 1];
};

struct fields {
    int count; /* up to the last that is not empty; above the limit if there are too many */
    const char *items[TRACE_COLUMN_LIMIT]; /* trimmed, and "" from COUNT on */
    size_t used_bytes;
    int seen;
    char storage[TRACE_LINE_LIMIT_BYTES + TRACE_COLUMN_LIMIT + 1];
};

/* Lines end with LF, CRLF or CR. On TRACE_FAILED, *CAUSE says why. */
enum trace_status line_read(FILE *file, struct line *line, const char **cause);

void fields_clear(struct fields *fields);
/* With ' ' for SEPARATOR, any run of blanks separates; with 0, nothing does. */
void line_split(const struct line *line, char separator, struct fields *fields);

#endif
