/* pvmlb predict eval: every model beside the last value, on the second half of each trace. */
#include "cli/client.h"
#include "cli/plot.h"
#include "cli/predict_options.h"

#include <math.h>
#include <stdlib.h>

enum { MODELS = MODEL_AUTO + 1 };

struct score {
    double absolute;
    double squared;
};

struct evaluation {
    size_t count;
    double total_load;
    struct score scores[MODELS];
};

/* Also fills in the forecasts of the chosen model, for the rows that are scored. */
static struct evaluation evaluate(const struct predict_options *read, enum model chosen,
                                  struct history history, float *forecasts)
{
    struct evaluation evaluation = {0};
    struct forecaster *forecaster = predict_options_forecaster(read);
    size_t horizon = (size_t)read->forecaster.horizon;
    for (size_t i = 0; i + horizon < history.count; i++) {
        forecaster_observe(forecaster, history.samples[i]);
        if (i + horizon >= history.count / 2) {
            for (enum model model = 0; model <= MODEL_AUTO; model++) {
                double miss = forecaster_forecast(forecaster, model) - history.samples[i + horizon];
                evaluation.scores[model].absolute += fabs(miss);
                evaluation.scores[model].squared += miss * miss;
            }
            evaluation.total_load += history.samples[i + horizon];
            forecasts[evaluation.count++] = (float)forecaster_forecast(forecaster, chosen);
        }
        forecaster_train_if_due(forecaster);
    }
    forecaster_destroy(forecaster);
    return evaluation;
}

/* The last value first, and auto last. A ratio to nothing is null. */
static json_t *describe(const struct evaluation *evaluation)
{
    json_t *rows = json_array();
    double count = (double)evaluation->count;
    for (enum model model = 0; model <= MODEL_AUTO; model++) {
        const struct score *score = &evaluation->scores[model];
        json_t *row = json_pack("{s:s,s:f,s:f,s:o?,s:o?}", "model", model_names[model], "mae",
                                score->absolute / count, "rmse", sqrt(score->squared / count), "relative",
                                json_real(score->absolute / evaluation->total_load), "ratio",
                                json_real(score->absolute / evaluation->scores[MODEL_LAST].absolute));
        json_array_insert_new(rows, model == MODEL_LAST ? 0 : json_array_size(rows), row);
    }
    return rows;
}

static json_t *evaluate_file(const char *path, const struct predict_options *read, const char *plot_path)
{
    struct series series;
    struct error error;
    if (!series_load(path, read->hints, &series, &error)) {
        complain(1, "%s", error.text);
        return NULL;
    }
    struct history history = series.history;
    float *forecasts = allocate(history.count, sizeof *forecasts);
    struct evaluation evaluation = evaluate(read, read->settings.model, history, forecasts);
    char *name = printable(path);
    struct plot plot = {name,
                        model_names[read->settings.model],
                        history.count - evaluation.count,
                        evaluation.count,
                        history.samples + history.count - evaluation.count,
                        forecasts};
    json_t *result = NULL;
    if (evaluation.count == 0)
        complain(1, "%s: too few rows to score a forecast %d ahead", path, read->forecaster.horizon);
    else if (plot_path && !plot_write(plot_path, &plot, &error))
        complain(1, "%s", error.text);
    else
        result = json_pack("{s:s,s:I,s:o}", "file", name, "scored", (json_int_t)evaluation.count, "models",
                           describe(&evaluation));
    free(name);
    free(forecasts);
    free(series.storage);
    return result;
}

/* Over the files that have the figure. */
static json_t *geometric_mean(json_t *files, size_t row, const char *key)
{
    double total = 0;
    double count = 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        json_t *figure =
            json_object_get(json_array_get(json_object_get(json_array_get(files, i), "models"), row), key);
        total += json_is_number(figure) ? log(json_number_value(figure)) : 0;
        count += json_is_number(figure);
    }
    return count > 0 ? json_real(exp(total / count)) : json_null();
}

int command_eval(const struct options *options)
{
    static const char *const keys[] = {"model", "mae", "rmse", "relative", "ratio", NULL};
    static struct predict_options read;
    int status = predict_options_read(options, &read);
    if (status != 0)
        return status;
    if (options->given[OPTION_PLOT] && options->count > 1)
        return complain(EXIT_USAGE, "--plot draws one trace at a time");
    read.forecaster.model = MODEL_AUTO;
    json_t *files = json_array();
    for (int i = 0; i < options->count; i++) {
        if (json_array_append_new(
                files, evaluate_file(options->arguments[i], &read, options->given[OPTION_PLOT])) != 0) {
            json_decref(files);
            return 1;
        }
    }
    json_t *rows = json_deep_copy(json_object_get(json_array_get(files, 0), "models"));
    for (size_t row = 0; row < MODELS && options->count > 1; row++)
        for (const char *const *key = keys + 1; *key; key++)
            json_object_set_new(json_array_get(rows, row), *key, geometric_mean(files, row, *key));
    json_t *whole =
        json_pack("{s:i,s:o,s:o}", "horizon", read.forecaster.horizon, "models", rows, "files", files);
    print_listing(whole, rows, keys, 3, options);
    json_decref(whole);
    return 0;
}
