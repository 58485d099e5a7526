#include "trace/states.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Smaller numbers count from a Monday, and larger ones from 1970. */
#define FIRST_DATED_S 4e8
#define LAST_DATED_S 1e10

enum { MOST_ROWS = 10 * 1000 * 1000 };

struct rows {
    struct trace_row *items;
    size_t count;
};

static bool read_rows(struct trace *trace, const char *path, struct rows *rows, struct error *error)
{
    enum trace_status status = TRACE_ROW;
    for (struct trace_row row; (status = trace_next(trace, &row, error)) == TRACE_ROW;) {
        if (rows->count == MOST_ROWS)
            return error_set(error, "%s: more rows than the limit of ten million", path);
        if (row.seconds < 0 || row.seconds > LAST_DATED_S)
            return error_set(error, "%s: the time %.0f is not in seconds since 1970 or since a Monday", path,
                             row.seconds);
        if ((rows->count & (rows->count - 1)) == 0)
            rows->items = must(reallocarray(rows->items, 2 * rows->count + 1, sizeof row));
        /* Of an hour that a wall clock shows twice, the first counts. */
        if (rows->count == 0 || row.seconds >= rows->items[rows->count - 1].seconds)
            rows->items[rows->count++] = row;
        if (row.seconds - rows->items[0].seconds > MOST_TIMELINE_DAYS * 86400.0)
            return error_set(error, "%s: longer than the limit of %d days", path, MOST_TIMELINE_DAYS);
    }
    return status == TRACE_END;
}

static int compare_gaps(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* A log of samples has a usual gap between its rows, of at most an hour. A list of changes has none: 0. */
static double usual_gap_s(const struct rows *rows)
{
    size_t count = rows->count - 1;
    double *gaps_s = allocate(count, sizeof *gaps_s);
    for (size_t i = 0; i < count; i++)
        gaps_s[i] = rows->items[i + 1].seconds - rows->items[i].seconds;
    qsort(gaps_s, count, sizeof *gaps_s, compare_gaps);
    double gap_s = gaps_s[count > 0 ? (count - 1) / 2 : 0];
    bool is_usual = gap_s <= 3600 && gaps_s[count / 4] >= 0.75 * gap_s;
    free(gaps_s);
    return is_usual ? gap_s : 0;
}

static void lay_out(const struct rows *rows, double gap_s, double step_s, struct timeline *timeline)
{
    size_t step = 0;
    double lasted_s[PRESENCE_UNKNOWN + 1] = {0};
    timeline->start_s = (int64_t)(floor(rows->items[0].seconds / step_s) * step_s);
    timeline->count =
        1 + (size_t)((rows->items[rows->count - 1].seconds - (double)timeline->start_s) / step_s);
    timeline->states = memset(allocate(timeline->count, 1), PRESENCE_UNKNOWN, timeline->count);
    for (const struct trace_row *row = rows->items; row < rows->items + rows->count; row++) {
        double from_s = row->seconds - (double)timeline->start_s;
        double length_s = row + 1 < rows->items + rows->count ? row[1].seconds - row->seconds : step_s;
        double until_s = fmin(from_s + length_s, (double)timeline->count * step_s);
        if (gap_s > 0 && length_s > 1.5 * gap_s)
            until_s = fmin(until_s, fmax(from_s + 1, round((from_s + gap_s) / step_s) * step_s));
        while (!isnan(row->value) && from_s < until_s) {
            if ((size_t)(from_s / step_s) != step)
                memset(lasted_s, 0, sizeof lasted_s);
            step = (size_t)(from_s / step_s);
            double end_s = fmin(until_s, (double)(step + 1) * step_s);
            lasted_s[(int)row->value] += end_s - from_s;
            if (lasted_s[(int)row->value] > lasted_s[timeline->states[step]])
                timeline->states[step] = (uint8_t)row->value;
            from_s = end_s;
        }
    }
    while (timeline->count > 1 && timeline->states[timeline->count - 1] == PRESENCE_UNKNOWN)
        timeline->count--;
}

bool states_load(const char *path, struct trace_hints hints, bool in_own_steps, struct timeline *timeline,
                 struct error *error)
{
    struct rows rows = {0};
    hints.words = presence_names;
    struct trace *trace = trace_open(path, hints, error);
    bool loaded = trace && read_rows(trace, path, &rows, error) && rows.count > 0;
    if (loaded) {
        timeline->reckoning = rows.items[0].seconds < FIRST_DATED_S ? RECKON_FROM_MONDAY
                              : trace_has_wall_times(trace)         ? RECKON_AS_WRITTEN
                                                                    : RECKON_IN_ZONE;
        double gap_s = usual_gap_s(&rows);
        double step_s = in_own_steps && gap_s >= 1 ? round(gap_s) : STEP_S;
        loaded = (rows.items[rows.count - 1].seconds - rows.items[0].seconds) / step_s < MOST_ROWS ||
                 error_set(error, "%s: more steps of %g s than the limit of ten million", path, step_s);
        if (loaded)
            lay_out(&rows, gap_s, step_s, timeline);
    }
    if (loaded && timeline->states[timeline->count - 1] == PRESENCE_UNKNOWN) {
        free(timeline->states);
        loaded = error_set(error, "%s: no state lasts for any time", path);
    }
    trace_close(trace);
    free(rows.items);
    return loaded;
}
