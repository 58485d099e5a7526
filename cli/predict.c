/* pvmlb predict record, train and replay. */
#include "cli/predict_options.h"
#include "predict/store.h"
#include "sense/runqueue.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_TRAINING_ROWS = 24, MOST_TRAINING_ROWS = 200 * 1000 };

static bool is_nobody(int pid, void *context)
{
    (void)pid, (void)context;
    return false;
}

static bool record(FILE *file, double period_s, double count)
{
    struct capacity capacity;
    struct runqueue *queue = runqueue_create(0);
    double start_s = monotonic_s();
    bool written = fputs("seconds,value\n", file) >= 0;
    for (long taken = 0; written && (double)taken < count; taken++) {
        double due_s = start_s + (double)taken * period_s;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){(time_t)due_s, (long)(fmod(due_s, 1) * 1e9)}, NULL);
        host_read_capacity(&capacity);
        double seconds = monotonic_s() - start_s;
        /* Each row is flushed, so that an interrupt loses none. */
        written =
            fprintf(file, "%.3f,%.6g\n", seconds, runqueue_sample(queue, &capacity, is_nobody, NULL)) > 0 &&
            fflush(file) == 0;
    }
    runqueue_destroy(queue);
    return written;
}

int command_record(const struct options *options)
{
    static struct predict_options read;
    int status = predict_options_read(options, &read);
    double count = INFINITY;
    if (status != 0)
        return status;
    if (!option_number(options, OPTION_PERIOD, 0.01, 86400, false, &read.settings.tuning.period_s) ||
        !option_number(options, OPTION_COUNT, 1, 1e15, true, &count))
        return EXIT_USAGE;
    const char *path = options->count > 0 ? options->arguments[0] : NULL;
    FILE *file = path ? fopen(path, "wxe") : stdout;
    if (!file)
        return complain(1, "%s: %s", path,
                        errno == EEXIST ? "it exists already; remove it or choose another name"
                                        : strerror(errno));
    bool recorded = record(file, read.settings.tuning.period_s, count);
    return recorded && (!path || fclose(file) == 0)
               ? 0
               : complain(1, "cannot write the trace: %s", strerror(errno));
}

/* On a terminal the line is rewritten. Anywhere else there is one for each fifth. */
static void show_progress(const char *stage, double done, double loss)
{
    static int shown_fifths;
    int fifths = (int)(done * 5);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%-17s %3.0f%%  loss %.4f%s", stage, 100 * done, loss, done < 1 ? "" : "\n");
    else if (fifths > shown_fifths)
        fprintf(stderr, "%-17s %3.0f%%  loss %.4f\n", stage, 100 * done, loss);
    shown_fifths = fifths % 5;
}

/* What is not a model is most likely a trace that was named by mistake. */
static bool may_replace(const char *path)
{
    static struct knowledge old;
    struct error error;
    return access(path, F_OK) != 0 || store_read(path, &old, &error) ||
           complain(false, "%s, so it is not replaced; remove it or choose another name", error.text);
}

static int train(struct predict_options *read, struct history history, int threads, const char *path)
{
    struct error error;
    struct effort effort = {.population = 64,
                            .generations = 60,
                            .genetic_examples = 4096,
                            .batches = 60000,
                            threads,
                            show_progress};
    size_t skipped = history.count - MIN(history.count, MOST_TRAINING_ROWS);
    history = (struct history){history.samples + skipped, history.count - skipped};
    if (history.count < LEAST_TRAINING_ROWS)
        return complain(1, "%zu samples are too few to learn from; at least %d are needed", history.count,
                        LEAST_TRAINING_ROWS);
    if (!knowledge_fit(&read->knowledge, NULL, history, &effort, &(struct random){read->forecaster.seed}))
        return complain(1, "the load never changes in this trace, so there is nothing to learn");
    if (!store_write(path, &read->knowledge, &error))
        return complain(1, "%s", error.text);
    char *shown = printable(path);
    printf("Learnt from the last %zu samples, and wrote %s\n", history.count, shown);
    free(shown);
    return 0;
}

int command_train(const struct options *options)
{
    static struct predict_options read;
    struct capacity capacity;
    struct series series = {0};
    host_read_capacity(&capacity);
    double threads = ceil(capacity.cpus);
    int status = predict_options_read(options, &read);
    if (status != 0)
        return status;
    if (!option_number(options, OPTION_THREADS, 1, 1024, true, &threads))
        return EXIT_USAGE;
    char *path =
        options->given[OPTION_OUTPUT] ? must(strdup(options->given[OPTION_OUTPUT])) : store_default_path();
    struct error error;
    if (!may_replace(path))
        status = 1;
    else if (!series_load(options->arguments[0], read.hints, &series, &error))
        status = complain(1, "%s", error.text);
    else
        status = train(&read, series.history, (int)threads, path);
    free(series.storage);
    free(path);
    return status;
}

static void print_cell(double number, int digits, char end)
{
    if (!isnan(number))
        printf("%.*g", digits, number);
    putchar(end);
}

int command_replay(const struct options *options)
{
    static struct predict_options read;
    struct error error;
    int failure = predict_options_read(options, &read);
    if (failure != 0)
        return failure;
    struct trace *trace = trace_open(options->arguments[0], read.hints, &error);
    if (!trace)
        return complain(1, "%s", error.text);
    struct forecaster *forecaster = predict_options_forecaster(&read);
    double waiting[LONGEST_HORIZON] = {0}; /* forecasts, for the rows that they are about */
    struct trace_row row;
    enum trace_status status = TRACE_ROW;
    for (long number = 0; !ferror(stdout) && (status = trace_next(trace, &row, &error)) == TRACE_ROW;
         number++) {
        double *forecast = &waiting[number % read.forecaster.horizon];
        if (number == 0)
            puts("seconds,value,forecast");
        print_cell(row.seconds, 15, ',');
        print_cell(row.value, 15, ',');
        print_cell(number < read.forecaster.horizon ? NAN : *forecast, 7, '\n');
        forecaster_observe(forecaster, row.value);
        *forecast = forecaster_forecast(forecaster, read.forecaster.model);
        forecaster_train_if_due(forecaster);
    }
    forecaster_destroy(forecaster);
    trace_close(trace);
    return status == TRACE_FAILED ? complain(1, "%s", error.text) : 0;
}
