#include "cli/report.h"

#include "cli/client.h"
#include "cli/markup.h"
#include "cli/timeline.h"
#include "wire/control.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MARK "<meta name=generator content=pvmlb>"

enum { CHART_HEIGHT = 56, CHART_GAP = 14 };

struct report {
    const char *title;
    struct period period;
    json_t *loads;
    json_t *stints;
    json_t *moves;
};

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#222;max-width:1000px;margin:2em auto;padding:0 1em}"
    "h1{font-size:1.5em;margin:0;overflow-wrap:anywhere}h2{font-size:1.15em;margin:1.6em 0 .1em}"
    "p{margin:.2em 0 .7em;color:#555}svg{font-size:12px;fill:#444}.host{font-weight:600;font-size:13px}"
    ".grid{stroke:#e2e5e9}.label{pointer-events:none;fill:#111}.move{stroke:#333;stroke-dasharray:3 2}"
    ".load{fill:" LOAD_COLOUR ";opacity:.45}.forecast{fill:none;stroke:" FORECAST_COLOUR ";stroke-width:1.3}"
    "table{border-collapse:collapse;width:100%;font-size:14px}th{text-align:left;position:sticky;top:0;"
    "background:#fff}"
    "td,th{padding:.15em .6em;border-bottom:1px solid "
    "#e2e5e9}.n{text-align:right;font-variant-numeric:tabular-nums}";

/* In steps. Each unbroken stretch is closed to the axis if IS_AREA. */
static void draw_curve(FILE *file, const struct report *report, const json_t *values, double top, int bottom,
                       bool is_area)
{
    double step_s = number_of(report->loads, "step");
    size_t count = json_array_size(values);
    bool is_open = false;
    fprintf(file, "<path class=%s d='", is_area ? "load" : "forecast");
    for (size_t i = 0; i <= count; i++) {
        const json_t *value = json_array_get(values, i);
        double x = period_x(report->period, number_of(report->loads, "last") - (double)(count - i) * step_s);
        double y = bottom - CHART_HEIGHT * json_number_value(value) / 100 / top;
        if (is_open && json_equal(value, json_array_get(values, i - 1)))
            continue;
        if (is_open)
            fprintf(file, "H%.1f", x);
        else if (json_is_number(value))
            fprintf(file, "M%.1f %.1f", x, is_area ? bottom : y);
        if (json_is_number(value) || (is_open && is_area))
            fprintf(file, "V%.1f", y);
        is_open = json_is_number(value);
    }
    fputs("'/>\n", file);
}

static void draw_loads(FILE *file, const struct report *report)
{
    const json_t *hosts = json_object_get(report->loads, "hosts");
    int height = (int)json_array_size(hosts) * (CHART_HEIGHT + CHART_GAP);
    fprintf(file, "<svg viewBox='0 0 %d %d'>\n", PAGE_WIDTH, height + 20);
    period_draw_axis(file, report->period, height);
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *load = json_object_get(json_array_get(hosts, i), "load");
        const json_t *forecast = json_object_get(json_array_get(hosts, i), "forecast");
        int bottom = (int)(i + 1) * (CHART_HEIGHT + CHART_GAP);
        double top = 2;
        for (size_t step = 0; step < json_array_size(load); step++)
            top = fmax(top, ceil(fmax(json_number_value(json_array_get(load, step)),
                                      json_number_value(json_array_get(forecast, step))) /
                                 100));
        draw_host_name(file, text_of(json_array_get(hosts, i), "name"), bottom - CHART_HEIGHT / 2 + 4);
        for (int is_top = 0; is_top < 2; is_top++)
            fprintf(file, "<path class=grid d='M%d %dH%d'/><text x=%d y=%d text-anchor=end>%g</text>",
                    PAGE_LEFT, bottom - is_top * CHART_HEIGHT, PAGE_RIGHT, PAGE_LEFT - 5,
                    bottom - is_top * (CHART_HEIGHT - 8), is_top * top);
        draw_curve(file, report, load, top, bottom, true);
        draw_curve(file, report, forecast, top, bottom, false);
    }
    fputs("</svg>\n", file);
}

static void write_figure(FILE *file, const json_t *move, const char *key, const char *format, double scale)
{
    fputs("<td class=n>", file);
    if (json_object_get(move, key))
        fprintf(file, format, number_of(move, key) * scale);
}

static void list_moves(FILE *file, const struct report *report)
{
    static const char *const keys[] = {"event", "tid", "from", "to", "note"};
    fputs("<table><tr><th class=n>Time, s<th>Event<th>Task<th>From<th>To<th>Why<th class=n>Benefit, s<th "
          "class=n>Cost, s<th class=n>MB<th class=n>Frozen, ms\n",
          file);
    for (size_t i = 0; i < json_array_size(report->moves); i++) {
        const json_t *move = json_array_get(report->moves, i);
        fprintf(file, "<tr><td class=n>%.1f", number_of(move, "time") - report->period.from_s);
        for (size_t key = 0; key < COUNT_OF(keys); key++) {
            fputs("<td>", file);
            write_text(file, text_of(move, keys[key]) ? text_of(move, keys[key]) : "");
        }
        write_figure(file, move, "benefit", "%.2f", 1);
        write_figure(file, move, "cost", "%.2f", 1);
        write_figure(file, move, "bytes", "%.1f", 1e-6);
        write_figure(file, move, "seconds", "%.0f", 1e3);
        fputc('\n', file);
    }
    fputs("</table>\n", file);
}

static void write_page(FILE *file, const void *context)
{
    const struct report *report = context;
    const json_t *stints = json_object_get(report->stints, "entries");
    char start[64];
    time_t from = (time_t)report->period.from_s;
    size_t tasks = timeline_draw(NULL, report->period, stints);
    size_t moves = 0;
    for (size_t i = 0; i < json_array_size(report->moves); i++)
        moves += json_object_get(json_array_get(report->moves, i), "bytes") != NULL;
    strftime(start, sizeof start, "%F %T %Z", localtime_r(&from, &(struct tm){0}));
    fputs("<!doctype html>\n<html lang=en><meta charset=utf-8>" MARK
          "<meta name=viewport content='width=device-width'>\n<title>pvmlb: ",
          file);
    write_text(file, report->title);
    fprintf(file, "</title>\n<style>%s</style>\n<h1>", style);
    write_text(file, report->title);
    fprintf(file, "</h1>\n<p>%.1f s from %s. Hosts: %zu. Tasks: %zu. Moves: %zu.\n",
            report->period.until_s - report->period.from_s, start,
            json_array_size(json_object_get(report->loads, "hosts")), tasks, moves);
    fprintf(file, "<h2>Which task ran where</h2>\n<p>%s\n",
            tasks > 0
                ? "A task that moved keeps one colour, and the others are grey. Point at a bar for its task."
                : "No task ran under pvmlb.");
    timeline_draw(file, report->period, stints);
    fputs("<h2>Load and forecast</h2>\n<p>Runnable threads per CPU: measured in grey, and <span "
          "style='color:" FORECAST_COLOUR "'>forecast</span> as a line.\n",
          file);
    draw_loads(file, report);
    fputs("<h2>Moves</h2>\n", file);
    if (json_array_size(report->moves) > 0)
        list_moves(file, report);
    else
        fputs("<p>None was worth its cost.\n", file);
    fputs("</html>\n", file);
}

bool report_may_write(const char *path, struct error *error)
{
    char *copy = must(strdup(path));
    bool is_writable = access(path, W_OK) == 0 || (errno == ENOENT && access(dirname(copy), W_OK) == 0) ||
                       error_set(error, "cannot write %s: %s", path, strerror(errno));
    free(copy);
    return is_writable && may_replace(path, MARK, "a report", error);
}

bool report_write(const char *path, const char *title, double since_s, struct error *error)
{
    char *text = printable(title);
    struct report report = {text, .moves = json_array()};
    json_t *log = control_call("log", json_object(), LISTING_PATIENCE_S, error);
    report.stints = log ? control_call("stints", json_object(), LISTING_PATIENCE_S, error) : NULL;
    /* The idle time before the first task is left out. */
    const json_t *first = json_array_get(json_object_get(report.stints, "entries"), 0);
    since_s = since_s == 0 && first ? number_of(first, "time") - 1 : since_s;
    report.loads = report.stints ? control_call("loads", json_pack("{s:f}", "since", since_s),
                                                4 * LISTING_PATIENCE_S, error)
                                 : NULL;
    size_t steps =
        json_array_size(json_object_get(json_array_get(json_object_get(report.loads, "hosts"), 0), "load"));
    report.period.until_s = number_of(report.loads, "now");
    report.period.from_s =
        fmin(report.period.until_s - 0.1,
             since_s > 0 ? since_s : report.period.until_s - (double)steps * number_of(report.loads, "step"));
    const json_t *entries = json_object_get(log, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (text_of(json_array_get(entries, i), "tid") &&
            number_of(json_array_get(entries, i), "time") >= report.period.from_s)
            json_array_append(report.moves, json_array_get(entries, i));
    bool written = report.loads && write_markup(path, write_page, &report, error);
    json_decref(report.moves);
    json_decref(report.loads);
    json_decref(report.stints);
    json_decref(log);
    free(text);
    return written;
}

int command_report(const struct options *options)
{
    struct error error;
    const char *path = options->arguments[0];
    return report_may_write(path, &error) && report_write(path, "The cluster", 0, &error)
               ? 0
               : complain(1, "%s", error.text);
}
