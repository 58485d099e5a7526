#include "cli/timeline.h"

#include "cli/client.h"
#include "cli/markup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    TALLEST_LANE = 20,
    LOWEST_LANE = 3,
    WANTED_HEIGHT = 900,
    BAND_GAP = 12,
    LABEL_WIDTH = 60,
    MOST_ARROWS = 150
};

/* A task's time on one host. */
struct stint {
    const json_t *entry;
    double from_s;
    double until_s;
    struct stint *before; /* the same task's last */
    bool has_moved;
    int task;
    int lane; /* counted over all hosts, once laid out */
    double y;
};

double period_x(struct period period, double time_s)
{
    return PAGE_LEFT + (PAGE_RIGHT - PAGE_LEFT) *
                           fmin(1, fmax(0, (time_s - period.from_s) / (period.until_s - period.from_s)));
}

void period_draw_axis(FILE *file, struct period period, int height)
{
    double span_s = period.until_s - period.from_s;
    double unit_s = span_s > 600 ? 60 : 1;
    double step_s = unit_s * tick_step(span_s / unit_s);
    for (int i = 0; i * step_s <= span_s; i++) {
        double x = period_x(period, period.from_s + i * step_s);
        fprintf(file, "<path class=grid d='M%.1f 0V%d'/><text x=%.1f y=%d text-anchor=middle>%g %s</text>\n",
                x, height, x, height + 14, i * step_s / unit_s, unit_s > 1 ? "min" : "s");
    }
}

void draw_host_name(FILE *file, const char *name, int y)
{
    enum { MOST_BYTES = 13 };
    char *start = must(strndup(name, MOST_BYTES));
    char *text = printable(start);
    fprintf(file, "<text class=host x=0 y=%d><title>", y);
    write_text(file, name);
    fputs("</title>", file);
    write_text(file, text);
    fputs(strlen(name) > MOST_BYTES ? "…</text>\n" : "</text>\n", file);
    free(text);
    free(start);
}

/* Returns how many there are, in order of time. */
static size_t list_stints(const json_t *entries, struct period period, struct stint stints[static 1])
{
    json_t *latest = json_object(); /* by tid, the position of its open stint */
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *position = json_object_get(latest, text_of(entry, "tid"));
        struct stint *before = position && count > 0 ? &stints[json_integer_value(position)] : NULL;
        double time_s = number_of(entry, "time");
        /* A new daemon says again where its tasks are. */
        if (before && json_equal(json_object_get(entry, "host"), json_object_get(before->entry, "host")))
            continue;
        if (before)
            before->until_s = time_s;
        json_object_del(latest, text_of(entry, "tid"));
        if (!text_of(entry, "host"))
            continue;
        stints[count] = (struct stint){entry,  time_s,         period.until_s,
                                       before, before != NULL, .task = before ? before->task : (int)count};
        if (before)
            before->has_moved = true;
        json_object_set_new(latest, text_of(entry, "tid"), json_integer((json_int_t)count++));
    }
    json_decref(latest);
    return count;
}

static int by_host_and_time(const void *left, const void *right)
{
    const struct stint *a = *(struct stint *const *)left;
    const struct stint *b = *(struct stint *const *)right;
    int order = strverscmp(text_of(a->entry, "host"), text_of(b->entry, "host"));
    return order ? order : (a > b) - (a < b);
}

static bool starts_band(struct stint *const *shown, size_t i)
{
    return i == 0 || strcmp(text_of(shown[i]->entry, "host"), text_of(shown[i - 1]->entry, "host")) != 0;
}

/* Each takes the first lane of its host that is free. Returns the number of lanes. */
static int lay_out(struct stint **shown, size_t count)
{
    double *free_from_s = allocate(count, sizeof *free_from_s);
    int lanes = 0;
    for (size_t i = 0, first = 0; i < count; i++) {
        first = starts_band(shown, i) ? (size_t)lanes : first;
        int lane = (int)first;
        while (lane < lanes && free_from_s[lane] > shown[i]->from_s)
            lane++;
        free_from_s[lane] = shown[i]->until_s;
        shown[i]->lane = lane;
        lanes = MAX(lanes, lane + 1);
    }
    free(free_from_s);
    return lanes;
}

static void draw_stint(FILE *file, struct period period, const struct stint *stint, int lane_height)
{
    double x = period_x(period, stint->from_s);
    double width = fmax(1, period_x(period, stint->until_s) - x);
    fprintf(file, "<rect x=%.1f y=%.0f width=%.1f height=%d fill='hsl(%d %d%% 68%%)'><title>%s ", x, stint->y,
            width, lane_height - 1, stint->has_moved ? stint->task * 137 % 360 : 213,
            stint->has_moved ? 70 : 12, text_of(stint->entry, "tid"));
    write_text(file, text_of(stint->entry, "name"));
    fprintf(file, ", %.1f s to %.1f s</title></rect>\n", fmax(0, stint->from_s - period.from_s),
            stint->until_s - period.from_s);
    if (lane_height >= 14 && width >= LABEL_WIDTH) {
        fprintf(file, "<svg x=%.1f y=%.0f width=%.0f height=%d class=label><text x=4 y=%d>%s ", x, stint->y,
                width - 2, lane_height, lane_height / 2 + 4, text_of(stint->entry, "tid"));
        write_text(file, text_of(stint->entry, "name"));
        fputs("</text></svg>\n", file);
    }
}

static void draw_bands(FILE *file, struct period period, struct stint **shown, size_t count)
{
    int lanes = lay_out(shown, count);
    int lane_height = MAX(LOWEST_LANE, MIN(TALLEST_LANE, WANTED_HEIGHT / MAX(1, lanes)));
    int height = 0;
    size_t moves = 0;
    for (size_t i = 0, bands = 0; i < count; i++) {
        bands += starts_band(shown, i);
        shown[i]->y = shown[i]->lane * lane_height + (double)bands * BAND_GAP - BAND_GAP / 2.0;
        height = MAX(height, (int)shown[i]->y + lane_height + BAND_GAP / 2);
        moves += shown[i]->before != NULL;
    }
    fprintf(file, "<svg viewBox='0 0 %d %d'>\n", PAGE_WIDTH, height + 20);
    period_draw_axis(file, period, height);
    for (size_t i = 0; i < count; i++) {
        if (starts_band(shown, i)) {
            fprintf(file, "<path class=grid d='M0 %.0fH%d'/>", shown[i]->y - BAND_GAP / 2.0, PAGE_RIGHT);
            draw_host_name(file, text_of(shown[i]->entry, "host"), (int)shown[i]->y + 8 + lane_height / 3);
        }
        draw_stint(file, period, shown[i], lane_height);
    }
    for (size_t i = 0; i < count && moves <= MOST_ARROWS; i++) {
        double x = period_x(period, shown[i]->from_s);
        if (shown[i]->before && shown[i]->from_s > period.from_s)
            fprintf(file, "<path class=move d='M%.1f %.1fV%.1f'/><circle cx=%.1f cy=%.1f r=2.5 />\n", x,
                    shown[i]->before->y + lane_height / 2.0, shown[i]->y + lane_height / 2.0, x,
                    shown[i]->y + lane_height / 2.0);
    }
    fputs("</svg>\n", file);
}

size_t timeline_draw(FILE *file, struct period period, const json_t *entries)
{
    struct stint *stints = allocate(json_array_size(entries), sizeof *stints);
    struct stint **shown = allocate(json_array_size(entries), sizeof(struct stint *));
    size_t count = 0;
    size_t tasks = 0;
    for (size_t i = 0, all = list_stints(entries, period, stints); i < all; i++) {
        if (stints[i].until_s < period.from_s)
            continue;
        shown[count++] = &stints[i];
        tasks += !stints[i].before || stints[i].from_s < period.from_s;
    }
    qsort(shown, count, sizeof(struct stint *), by_host_and_time);
    if (file && count > 0)
        draw_bands(file, period, shown, count);
    free(shown);
    free(stints);
    return tasks;
}
