#include "trace/layout.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct sample {
    struct fields headings; /* none if the line above is not a header */
    struct fields row;
};

static const char *const time_names[] = {"seconds", "time", "timestamp", "datetime", "date",
                                         "sec",     "secs", "t",         "epoch",    NULL};
static const char *const value_names[] = {"value", "load", "load1", "runq", "runq-sz", "cpu", "state", NULL};

static bool is_among(const char *heading, const char *const *names)
{
    heading += strspn(heading, "# ");
    size_t length = strcspn(heading, " ([");
    for (; *names; names++)
        if (strlen(*names) == length && strncasecmp(heading, *names, length) == 0)
            return true;
    return false;
}

static int find_heading(const struct sample *sample, const char *const *names)
{
    for (int i = 0; i < sample->headings.count; i++)
        if (is_among(sample->headings.items[i], names))
            return i;
    return -1;
}

bool layout_is_header(const struct line *line)
{
    struct sample *sample = allocate(1, sizeof *sample);
    line_split(line, line->text[strcspn(line->text, "\t;|,")], &sample->headings);
    bool is_header = sample->headings.count > 1 && sample->headings.count <= TRACE_COLUMN_LIMIT &&
                     find_heading(sample, time_names) >= 0;
    free(sample);
    return is_header;
}

static enum cell_kind kind_of(const char *text)
{
    enum cell_kind kind = cell_read(text, &(struct spelling){0}).kind;
    /* Which way it is to be read does not matter yet. */
    return kind != CELL_UNCLEAR ? kind : strpbrk(text + 1, "/-") ? CELL_STAMP : CELL_NUMBER;
}

static bool is_figure(const char *text)
{
    return kind_of(text) != CELL_TEXT && kind_of(text) != CELL_MISSING;
}

static char separator_of(const struct line *above, const struct line *line, struct sample *sample)
{
    for (const char *separator = "\t;|,"; *separator; separator++) {
        line_split(line, *separator, &sample->row);
        if (sample->row.seen < 2)
            continue;
        /* Under a lone heading, 0,5 is one number. */
        line_split(above, ',', &sample->headings);
        bool lone = *separator == ',' && sample->headings.seen == 1 &&
                    is_among(sample->headings.items[0], value_names) &&
                    !strchr(sample->headings.items[0], ' ');
        if (!lone)
            return *separator;
    }
    line_split(line, ' ', &sample->row);
    return sample->row.count > 1 ? ' ' : '\0';
}

static int first_filled(const struct fields *fields)
{
    int column = 0;
    while (column < fields->count && !*fields->items[column])
        column++;
    return column;
}

/* A title may start with a figure, but does not consist of figures. */
static bool is_data(const struct sample *sample, char separator)
{
    int figures = 0;
    for (int i = 0; i < sample->row.count; i++)
        figures += is_figure(sample->row.items[i]);
    if (figures == 0)
        return false;
    if (find_heading(sample, time_names) >= 0 || find_heading(sample, value_names) >= 0)
        return true;
    if (sample->row.count == 1)
        return kind_of(sample->row.items[0]) != CELL_STAMP;
    return figures > 1 || (separator != ' ' && is_figure(sample->row.items[first_filled(&sample->row)]));
}

static void find_time(const struct sample *sample, struct layout *layout)
{
    int first = first_filled(sample->headings.count > 0 ? &sample->headings : &sample->row);
    while (first < sample->row.count - 1 && kind_of(sample->row.items[first]) == CELL_TEXT)
        first++;
    layout->time_column = find_heading(sample, time_names);
    if (layout->time_column < 0 && first < layout->column_count - 1 && first != layout->value_column)
        layout->time_column = first;
    int next = layout->time_column + 1;
    bool apart = next > 0 && next < sample->row.count && kind_of(sample->row.items[next - 1]) == CELL_STAMP &&
                 kind_of(sample->row.items[next]) == CELL_TIME_OF_DAY;
    layout->clock_column = apart ? next : -1;
}

static int find_wanted(const struct sample *sample, const char *wanted, int column_count)
{
    for (int i = 0; i < sample->headings.count; i++)
        if (strcasecmp(sample->headings.items[i], wanted) == 0)
            return i;
    char *end = NULL;
    long number = strtol(wanted, &end, 10);
    return !*end && number >= 1 && number <= column_count ? (int)number - 1 : -1;
}

/* The one column left that could hold values, or -1. */
static int find_remaining(const struct sample *sample, const struct layout *layout)
{
    int found = -1;
    int last = -1;
    for (int i = 0; i < layout->column_count; i++) {
        if (i == layout->time_column || i == layout->clock_column ||
            (!*sample->row.items[i] && !*sample->headings.items[i]))
            continue;
        last = i;
        if (kind_of(sample->row.items[i]) == CELL_TEXT)
            continue;
        if (found >= 0)
            return -1;
        found = i;
    }
    return found >= 0 ? found : last;
}

static enum trace_status find_columns(const struct sample *sample, const char *wanted, struct layout *layout,
                                      struct error *cause)
{
    /* A first row such as "0," has a gap, not one column. */
    layout->column_count = MAX(MAX(sample->row.count, sample->headings.count), MIN(sample->row.seen, 2));
    layout->value_column =
        wanted ? find_wanted(sample, wanted, layout->column_count) : find_heading(sample, value_names);
    find_time(sample, layout);
    if (!wanted && layout->value_column < 0)
        layout->value_column = find_remaining(sample, layout);
    if (layout->value_column >= 0)
        return TRACE_ROW;
    if (wanted)
        error_set(cause, "there is no column '%s'", wanted);
    else if (layout->column_count == 1)
        error_set(cause, "there are times, but no column of loads");
    else
        error_set(cause, "cannot tell which of %d columns holds the load; name or number it with --column",
                  layout->column_count);
    return TRACE_FAILED;
}

enum trace_status layout_find(const struct line *above, const struct line *line, const char *wanted_column,
                              struct layout *layout, struct error *cause)
{
    struct sample *sample = allocate(1, sizeof *sample);
    layout->separator = separator_of(above, line, sample);
    line_split(line, layout->separator, &sample->row);
    line_split(above, layout->separator, &sample->headings);
    if (sample->headings.count < sample->row.count || sample->headings.count > TRACE_COLUMN_LIMIT ||
        (layout->separator == ' ' && sample->headings.count > sample->row.count))
        fields_clear(&sample->headings);
    enum trace_status status = TRACE_END;
    if (sample->row.count > TRACE_COLUMN_LIMIT) {
        error_set(cause, "more columns than the limit of %d", TRACE_COLUMN_LIMIT);
        status = TRACE_FAILED;
    } else if (is_data(sample, layout->separator)) {
        status = find_columns(sample, wanted_column, layout, cause);
    }
    free(sample);
    return status;
}
