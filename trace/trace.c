#include "trace/trace.h"

#include "predict/forecaster.h"
#include "trace/layout.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TITLE_LINES = 100, DAY_S = 24 * 3600 };

struct trace {
    FILE *file;
    const char *path;
    struct trace_hints hints;
    struct layout layout;
    bool has_layout;
    bool has_stamps;
    int title_lines;
    long rows;
    long values;
    double last_s;
    double days_s; /* that have passed, in a file with only times of day */
    struct line above;
    struct line line;
    struct fields fields;
};

struct trace *trace_open(const char *path, struct trace_hints hints, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file) {
        error_set(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    struct trace *trace = allocate(1, sizeof *trace);
    trace->file = file;
    trace->path = path;
    trace->hints = hints;
    return trace;
}

void trace_close(struct trace *trace)
{
    if (trace && trace->file != stdin)
        fclose(trace->file);
    free(trace);
}

bool trace_has_wall_times(const struct trace *trace)
{
    return trace->has_stamps && !trace->hints.spelling.has_offsets;
}

static bool read_cell(struct trace *trace, int column, struct cell *cell, struct error *cause)
{
    const char *text = trace->fields.items[column];
    *cell = cell_read(text, &trace->hints.spelling);
    return cell->kind != CELL_UNCLEAR || error_set(cause, "'%s' %s", text, cell->advice);
}

static bool read_time(struct trace *trace, double *seconds, struct error *cause)
{
    const struct layout *layout = &trace->layout;
    struct cell time = {CELL_NUMBER, (double)trace->rows, NULL};
    struct cell clock = {.kind = CELL_TIME_OF_DAY};
    if (layout->time_column < 0) {
        *seconds = time.value;
        return true;
    }
    if (!read_cell(trace, layout->time_column, &time, cause) ||
        (layout->clock_column >= 0 && !read_cell(trace, layout->clock_column, &clock, cause)))
        return false;
    const char *text = trace->fields.items[layout->time_column];
    if (time.kind == CELL_TEXT || time.kind == CELL_MISSING || clock.kind != CELL_TIME_OF_DAY ||
        !isfinite(time.value))
        return error_set(cause, "'%.64s' is not a time", text);
    if (time.kind == CELL_TIME_OF_DAY && trace->rows > 0 &&
        time.value + trace->days_s < trace->last_s - DAY_S / 2.0)
        trace->days_s += DAY_S;
    *seconds = time.value + clock.value + trace->days_s;
    trace->has_stamps = time.kind != CELL_NUMBER;
    /* When daylight saving ends, a wall clock shows one hour twice. */
    double repeated_s = trace->hints.words && trace_has_wall_times(trace) ? 3600 : 0;
    return trace->rows == 0 || *seconds >= trace->last_s - repeated_s ||
           error_set(cause, "the time '%s' is before that of the row above; sort the rows oldest first",
                     text);
}

static bool read_word(const struct trace *trace, struct cell *cell, struct error *cause)
{
    const char *text = trace->fields.items[trace->layout.value_column];
    int position = choice_find(trace->hints.words, text);
    *cell =
        position >= 0 ? (struct cell){CELL_NUMBER, position, NULL} : cell_read(text, &(struct spelling){0});
    if (position >= 0 || cell->kind == CELL_MISSING)
        return true;
    char *list = choice_list(trace->hints.words);
    error_set(cause, "'%.64s' is not a state: %s, or empty for a gap", text, list);
    free(list);
    return false;
}

static bool read_row(struct trace *trace, struct trace_row *row, struct error *cause)
{
    const struct layout *layout = &trace->layout;
    struct cell value;
    if (trace->fields.count > layout->column_count)
        return error_set(cause,
                         "this row has %d columns, not %d; quote decimal commas, or separate with semicolons",
                         trace->fields.count, layout->column_count);
    if (trace->hints.words && layout->time_column < 0)
        return error_set(cause, "there is no column of times; expected rows such as 300,available");
    if (!(trace->hints.words ? read_word(trace, &value, cause)
                             : read_cell(trace, layout->value_column, &value, cause)) ||
        !read_time(trace, &row->seconds, cause))
        return false;
    const char *text = trace->fields.items[layout->value_column];
    if (value.kind != CELL_MISSING &&
        !(value.kind == CELL_NUMBER && value.value >= 0 && value.value <= LARGEST_LOAD))
        return error_set(cause, "'%.64s' is not a load: a number from 0 to %g, or empty for a gap", text,
                         LARGEST_LOAD);
    row->value = value.kind == CELL_MISSING ? NAN : fabs(value.value);
    trace->last_s = row->seconds;
    trace->rows++;
    trace->values += value.kind == CELL_NUMBER;
    return true;
}

static enum trace_status look_for_layout(struct trace *trace, struct error *cause)
{
    enum trace_status status =
        layout_find(&trace->above, &trace->line, trace->hints.column, &trace->layout, cause);
    /* Below a header, a row with a state is data even if its time is wrong. */
    for (const char *const *word = trace->hints.words;
         status == TRACE_END && word && *word && layout_is_header(&trace->above); word++) {
        if (strcasestr(trace->line.text, *word)) {
            error_set(cause, "this row is not a time and a state; expected rows such as 300,available");
            return TRACE_FAILED;
        }
    }
    trace->has_layout = status == TRACE_ROW;
    if (trace->has_layout) {
        char separator = trace->layout.separator;
        trace->hints.spelling.likely_mark = separator == ';' ? ',' : '.';
    } else if (status == TRACE_END) {
        /* A row of units may stand between the header and the data. */
        if (layout_is_header(&trace->line) || !layout_is_header(&trace->above))
            trace->above = trace->line;
        if (++trace->title_lines > MOST_TITLE_LINES) {
            error_set(cause, "no row of figures in the first %d lines", MOST_TITLE_LINES);
            return TRACE_FAILED;
        }
    }
    return status;
}

static enum trace_status next_row(struct trace *trace, struct trace_row *row, struct error *cause)
{
    const char *failure = NULL;
    enum trace_status status = TRACE_ROW;
    while ((status = line_read(trace->file, &trace->line, &failure)) == TRACE_ROW) {
        const char *start = trace->line.text + strspn(trace->line.text, " \t,;|\"");
        /* Files that were joined repeat their header. */
        if (!*start ||
            (trace->has_layout && (*start == '#' || strcmp(trace->line.text, trace->above.text) == 0)))
            continue;
        if (!trace->has_layout && (status = look_for_layout(trace, cause)) == TRACE_FAILED)
            return status;
        if (trace->has_layout) {
            line_split(&trace->line, trace->layout.separator, &trace->fields);
            return read_row(trace, row, cause) ? TRACE_ROW : TRACE_FAILED;
        }
    }
    if (status == TRACE_END && trace->values > 0)
        return status;
    error_set(cause, "%s",
              status == TRACE_FAILED ? failure
              : trace->hints.words   ? "there is no state in this file; expected rows such as 300,available"
                                     : "there is no load in this file; expected rows such as 0,1.5");
    return TRACE_FAILED;
}

enum trace_status trace_next(struct trace *trace, struct trace_row *row, struct error *error)
{
    struct error cause;
    enum trace_status status = next_row(trace, row, &cause);
    if (status == TRACE_FAILED)
        error_set(error, "%s:%ld: %s", trace->path, trace->line.number, cause.text);
    return status;
}
