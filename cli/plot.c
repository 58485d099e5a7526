#include "cli/plot.h"

#include "cli/markup.h"

#include <math.h>
#include <sys/param.h>

enum {
    WIDTH = 960,
    HEIGHT = 400,
    LEFT = 70,
    RIGHT = WIDTH - 30,
    TOP = 50,
    BOTTOM = HEIGHT - 50,
    COLUMNS = RIGHT - LEFT
};

static double x_of(const struct plot *plot, size_t sample)
{
    return LEFT + (double)COLUMNS * (double)sample / (double)MAX(plot->count - 1, 1);
}

/* Where samples outnumber pixels, each column shows its lowest and highest. */
static void draw_line(FILE *file, const struct plot *plot, const float *values, double top,
                      const char *colour)
{
    size_t stride = (plot->count + COLUMNS - 1) / COLUMNS;
    fprintf(file, "<polyline fill='none' stroke='%s' stroke-width='1.2' stroke-linejoin='round' points='",
            colour);
    for (size_t from = 0; from < plot->count; from += stride) {
        size_t lowest = from;
        size_t highest = from;
        for (size_t i = from; i < MIN(from + stride, plot->count); i++) {
            lowest = values[i] < values[lowest] ? i : lowest;
            highest = values[i] > values[highest] ? i : highest;
        }
        size_t ends[] = {MIN(lowest, highest), MAX(lowest, highest)};
        for (int i = ends[0] == ends[1]; i < 2; i++)
            fprintf(file, "%.1f,%.1f ", x_of(plot, ends[i]), BOTTOM - (BOTTOM - TOP) * values[ends[i]] / top);
    }
    fputs("'/>\n", file);
}

static double draw_axes(FILE *file, const struct plot *plot)
{
    double highest = 0;
    for (size_t i = 0; i < plot->count; i++)
        highest = fmax(highest, fmaxf(plot->loads[i], plot->forecasts[i]));
    double step = tick_step(highest > 0 ? highest : 1);
    int steps = MAX((int)ceil(highest / step), 1);
    for (int i = 0; i <= steps; i++) {
        int y = BOTTOM - (BOTTOM - TOP) * i / steps;
        fprintf(file,
                "<path d='M%d %dH%d' stroke='#e2e5e9'/><text x='%d' y='%d' text-anchor='end'>%g</text>\n",
                LEFT, y, RIGHT, LEFT - 8, y + 4, i * step);
    }
    size_t stride = (size_t)fmax(1, tick_step((double)plot->count));
    for (size_t sample = roundup(plot->first_sample, stride); sample < plot->first_sample + plot->count;
         sample += stride)
        fprintf(file, "<text x='%.0f' y='%d' text-anchor='middle'>%zu</text>\n",
                x_of(plot, sample - plot->first_sample), BOTTOM + 18, sample);
    fprintf(file, "<text x='%d' y='%d' text-anchor='middle'>sample</text>\n", (LEFT + RIGHT) / 2,
            BOTTOM + 38);
    return steps * step;
}

static void draw(FILE *file, const void *context)
{
    const struct plot *plot = context;
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' "
            "font-size='12' fill='#333'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n<text x='%d' y='20' font-size='15'>",
            WIDTH, HEIGHT, LEFT);
    write_text(file, plot->title);
    fprintf(file,
            "</text>\n<text x='%d' y='39' fill='" LOAD_COLOUR
            "'>load</text><text x='%d' y='39' fill='" FORECAST_COLOUR "'>forecast by %s</text>\n",
            LEFT, LEFT + 45, plot->model);
    double top = draw_axes(file, plot);
    draw_line(file, plot, plot->loads, top, LOAD_COLOUR);
    draw_line(file, plot, plot->forecasts, top, FORECAST_COLOUR);
    fputs("</svg>\n", file);
}

bool plot_write(const char *path, const struct plot *plot, struct error *error)
{
    return may_replace(path, "<svg", "an SVG file", error) && write_markup(path, draw, plot, error);
}
