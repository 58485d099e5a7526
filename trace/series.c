#include "trace/series.h"

#include <math.h>
#include <stdlib.h>

bool series_load(const char *path, struct trace_hints hints, struct series *series, struct error *error)
{
    struct trace_row row;
    struct trace *trace = trace_open(path, hints, error);
    enum trace_status status = trace ? TRACE_ROW : TRACE_FAILED;
    size_t room = 4096;
    size_t count = 0;
    float *storage = allocate(PAST_SAMPLES + room, sizeof *storage);
    while (status == TRACE_ROW && (status = trace_next(trace, &row, error)) == TRACE_ROW) {
        if (count == MOST_LOADED_ROWS) {
            error_set(error, "%s: more rows than the limit of %d; `pvmlb predict replay` has none", path,
                      MOST_LOADED_ROWS);
            status = TRACE_FAILED;
        } else if (!isnan(row.value)) {
            if (count == room)
                storage = must(reallocarray(storage, PAST_SAMPLES + (room *= 2), sizeof *storage));
            storage[PAST_SAMPLES + count++] = (float)row.value;
        }
    }
    trace_close(trace);
    if (status == TRACE_FAILED) {
        free(storage);
        return false;
    }
    for (size_t i = 0; i < PAST_SAMPLES; i++)
        storage[i] = storage[PAST_SAMPLES];
    *series = (struct series){storage, {storage + PAST_SAMPLES, count}};
    return true;
}
