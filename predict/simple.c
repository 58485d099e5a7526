#include "predict/simple.h"

#include "base/base.h"

#include <math.h>
#include <sys/param.h>

enum { JUDGED_SAMPLES = 256 };

static int width_of(const struct model_class *model, const struct parameters *parameters)
{
    return parameter_as_count(parameters->values[0] > 0 ? parameters->values[0] : (float)model->order[0], 1,
                              WIDEST_WINDOW);
}

static float next_median(const struct model_class *model, const struct parameters *parameters,
                         const float *now)
{
    return window_median(now, width_of(model, parameters) | 1);
}

/* Part of the last sample carries over, by the inertia. The rest is the median of what was added to that
 * lately, with weights that fade. A load average behaves just so. */
static float next_fading_median(const struct model_class *model, const struct parameters *parameters,
                                const float *now)
{
    int width = width_of(model, parameters);
    float inertia = parameters->values[1];
    float values[WIDEST_WINDOW];
    float weights[WIDEST_WINDOW];
    for (int age = 0; age < width; age++) {
        values[age] = now[-age] - inertia * now[-age - 1];
        weights[age] = age == 0 ? 1 : weights[age - 1] * (1 - 3 / (float)(width + 3));
    }
    return inertia * *now + weighted_median(values, weights, width);
}

/* The median of what followed earlier moments, weighted by how recent they are and how like the present. */
static float next_analog(const struct model_class *model, const struct parameters *parameters,
                         const float *now)
{
    (void)model, (void)parameters;
    enum { MOMENTS = 400, FADING_FROM = 20 };
    const float *past = now - MOMENTS;
    float values[MOMENTS];
    float weights[MOMENTS];
    float changes[8] = {0};
    for (int i = 0; i < MOMENTS; i += 8)
        for (int lane = 0; lane < 8; lane++)
            changes[lane] += fabsf(past[i + lane + 1] - past[i + lane]);
    float typical = 1e-9F;
    for (int lane = 0; lane < 8; lane++)
        typical += changes[lane] / MOMENTS;
    for (int i = 0; i < MOMENTS; i++) {
        float distance = fabsf(now[0] - past[i]) + fabsf(now[-1] - past[i - 1]) / 2 +
                         fabsf(now[-2] - past[i - 2]) / 4 + fabsf(now[-3] - past[i - 3]) / 8;
        float likeness = typical / (typical + distance);
        values[i] = past[i + 1];
        weights[i] = likeness * likeness / (float)(FADING_FROM + MOMENTS - 1 - i);
    }
    return weighted_median(values, weights, MOMENTS);
}

static float next_mean(const struct model_class *model, const struct parameters *parameters, const float *now)
{
    int width = width_of(model, parameters);
    float total = 0;
    for (int age = 0; age < width; age++)
        total += now[-age];
    return total / (float)width;
}

/* With the weight at which it has the same lag as a mean of that width. */
static float next_smoothed(const struct model_class *model, const struct parameters *parameters,
                           const float *now)
{
    int width = width_of(model, parameters);
    float weight = 2 / (float)(width + 1);
    float level = now[-3L * width];
    for (int age = 3 * width - 1; age >= 0; age--)
        level += weight * (now[-age] - level);
    return level;
}

/* Tries each width, keeping the other parameter. Replaces BEST by any that errs less than *LEAST_ERROR. */
static void try_widths(const struct model_class *model, struct parameters *best, float inertia,
                       struct history history, float *least_error)
{
    for (int width = model->order[1]; width <= model->order[2]; width = 2 * width + 1) {
        struct parameters candidate = {.values = {(float)width, inertia}};
        float error = 0;
        for (size_t i = history.count - MIN(history.count - 1, JUDGED_SAMPLES);
             i < history.count && error < *least_error; i++)
            error += fabsf(model->next(model, &candidate, history.samples + i - 1) - history.samples[i]);
        if (error < *least_error) {
            *least_error = error;
            *best = candidate;
        }
    }
}

static void fit_width(const struct model_class *model, struct parameters *parameters, struct history history,
                      const struct effort *effort, struct random *random)
{
    (void)effort, (void)random;
    try_widths(model, parameters, 0, history, &(float){INFINITY});
}

static void fit_inertia(const struct model_class *model, struct parameters *parameters,
                        struct history history, const struct effort *effort, struct random *random)
{
    (void)effort, (void)random;
    static const float inertias[] = {0.15F, 0.3F, 0.5F, 0.7F, 0.85F, 0.93F, 1};
    float least_error = INFINITY;
    for (size_t i = 0; i < COUNT_OF(inertias); i++)
        try_widths(model, parameters, inertias[i], history, &least_error);
}

int best_season(struct history history)
{
    size_t judged = MIN(history.count / 2, 2UL * JUDGED_SAMPLES);
    const float *recent = history.samples + history.count - judged;
    int best = 2;
    float least_error = INFINITY;
    for (int season = 2; season <= LONGEST_SEASON && (size_t)season <= history.count - judged; season++) {
        float error = 0;
        for (size_t i = 0; i < judged; i++)
            error += fabsf(recent[i] - (recent - season)[i]);
        /* A multiple of the season repeats as well, but follows a change later. */
        if (error < 0.97F * least_error) {
            least_error = error;
            best = season;
        }
    }
    return best;
}

float seasonal_value(const float *now, int season)
{
    const float *once = now + 1 - season;
    return 3 * season > PAST_SAMPLES
               ? *once
               : window_median((float[]){*once, once[-season], once[-2L * season]} + 2, 3);
}

static float next_seasonal(const struct model_class *model, const struct parameters *parameters,
                           const float *now)
{
    (void)model;
    return seasonal_value(now, parameter_as_count(parameters->values[0], 1, LONGEST_SEASON));
}

static void fit_season(const struct model_class *model, struct parameters *parameters, struct history history,
                       const struct effort *effort, struct random *random)
{
    (void)model, (void)effort, (void)random;
    parameters->values[0] = (float)best_season(history);
}

/* The orders are the width at first, and the least and greatest that a fit tries. */
const struct model_class last_model = {.next = next_median, .is_level = true, .order = {1}};
const struct model_class median_3_model = {.next = next_median, .is_level = true, .order = {3}};
const struct model_class median_9_model = {.next = next_median, .is_level = true, .order = {9}};
const struct model_class median_model = {
    .next = next_median, .fit = fit_width, .is_level = true, .order = {15, 15, WIDEST_WINDOW}};
const struct model_class mean_model = {
    .next = next_mean, .fit = fit_width, .is_level = true, .order = {5, 2, 47}};
const struct model_class smooth_model = {
    .next = next_smoothed, .fit = fit_width, .is_level = true, .order = {5, 2, 47}};
const struct model_class seasonal_model = {.next = next_seasonal, .fit = fit_season};
const struct model_class fading_median_model = {
    .next = next_fading_median, .fit = fit_width, .is_level = true, .order = {15, 5, 47}};
const struct model_class analog_model = {.next = next_analog, .extra_votes = 2};
const struct model_class reverting_model = {
    .next = next_fading_median, .fit = fit_inertia, .order = {15, 11, 47}};
