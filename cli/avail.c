/* pvmlb avail train, forecast and metrics. */
#include "base/files.h"
#include "cli/client.h"
#include "cli/predict_options.h"
#include "predict/availability.h"
#include "trace/states.h"
#include "wire/control.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

struct subject {
    struct timeline timeline;
    bool is_file;
    int method;
    size_t steps; /* to forecast */
};

static void set_zone(const char *name)
{
    setenv("TZ", name, true);
    tzset();
}

/* The C library would take a name that it does not know for UTC. */
static bool is_zone(const char *name)
{
    char *path = format_text("%s/%s", getenv("TZDIR") ? getenv("TZDIR") : "/usr/share/zoneinfo", name);
    bool exists = strcmp(name, "UTC") == 0 || (*name && access(path, R_OK) == 0);
    free(path);
    return exists;
}

static bool fetch_history(const char *host, struct timeline *timeline, struct error *error)
{
    struct error cause;
    char *name = printable(host);
    json_t *answer = control_call("history", json_pack("{s:s}", "host", name), LISTING_PATIENCE_S, &cause);
    free(name);
    if (!text_of(answer, "states") || !text_of(answer, "zone"))
        return error_set(error, "%s is not a file, and as a host: %s", host, cause.text);
    set_zone(text_of(answer, "zone"));
    *timeline = (struct timeline){json_integer_value(json_object_get(answer, "start")), RECKON_IN_ZONE,
                                  strlen(text_of(answer, "states")), must(strdup(text_of(answer, "states")))};
    for (size_t i = 0; i < timeline->count; i++)
        timeline->states[i] &= 3;
    json_decref(answer);
    return true;
}

/* Returns an exit status. */
static int load_subject(const struct options *options, bool in_own_steps, struct subject *subject)
{
    struct predict_options read;
    struct error error;
    double hours = 24;
    const char *name = options->count > 0 ? options->arguments[0] : NULL;
    const char *zone = options->given[OPTION_ZONE];
    int status = predict_options_read(options, &read);
    *subject = (struct subject){
        .is_file = name && (strchr(name, '/') || strcmp(name, "-") == 0 || access(name, F_OK) == 0),
        .method = read.settings.availability.method};
    if (status != 0)
        return status;
    if (!option_choice(options, OPTION_METHOD, method_names, &subject->method) ||
        !option_number(options, OPTION_HOURS, 0.1, 24 * 366, false, &hours))
        return EXIT_USAGE;
    if (zone && !is_zone(zone))
        return complain(EXIT_USAGE, "there is no time zone '%s'; names look like Europe/Paris", zone);
    if (zone)
        set_zone(zone);
    subject->steps = (size_t)lround(hours * STEPS_PER_HOUR);
    char *own = history_default_path();
    bool loaded = subject->is_file ? states_load(name, read.hints, in_own_steps, &subject->timeline, &error)
                  : name           ? fetch_history(name, &subject->timeline, &error)
                                   : history_load(own, &read.settings.availability.history, time(NULL),
                                                  &subject->timeline, &error);
    free(own);
    return loaded ? 0 : complain(1, "%s%s", name ? "" : "this host has no history yet: ", error.text);
}

static bool write_lessons(FILE *file, void *context)
{
    const struct lessons *lessons = context;
    c45_print_examples(lessons->schema, lessons->examples, lessons->count, file);
    return !ferror(file);
}

static bool export_lessons(const struct subject *subject, size_t end, const char *path)
{
    struct error error;
    struct lessons lessons = availability_lessons(&subject->timeline, end, subject->method);
    bool written = (access(path, F_OK) != 0 || error_set(&error, "%s exists, and is not replaced", path)) &&
                   file_replace(path, write_lessons, &lessons, &error);
    free(lessons.examples);
    return written || complain(false, "%s", error.text);
}

int command_avail_train(const struct options *options)
{
    static const char *const keys[] = {"minutes_ahead", "forecasts", "tree",
                                       "same_as_now",   "commonest", NULL};
    static const size_t leads[] = {1, 3, 12, 24, 48, 96, 288};
    struct subject subject;
    int status = load_subject(options, false, &subject);
    if (status != 0)
        return status;
    size_t middle = availability_middle(&subject.timeline);
    struct seer seer = availability_train(&subject.timeline, middle, subject.method);
    json_t *rows = json_array();
    for (size_t i = 0; i < COUNT_OF(leads); i++) {
        struct accuracy right = availability_score(&seer, &subject.timeline, middle, leads[i]);
        json_array_append_new(rows,
                              json_pack("{s:i,s:i,s:o?,s:o?,s:o?}", keys[0], (int)leads[i] * STEP_S / 60,
                                        keys[1], (int)right.count, keys[2], json_real(right.tree), keys[3],
                                        json_real(right.same_as_now), keys[4], json_real(right.commonest)));
    }
    if (options->given[OPTION_EXAMPLES] && !export_lessons(&subject, middle, options->given[OPTION_EXAMPLES]))
        status = 1;
    else if (options->given[OPTION_TREE])
        c45_print(seer.tree, stdout);
    else
        print_listing(rows, rows, keys, 3, options);
    json_decref(rows);
    c45_destroy(seer.tree);
    free(subject.timeline.states);
    return status;
}

/* A file is continued from its end, and a host's history from the present. */
static struct timeline forecast(const struct subject *subject)
{
    const struct timeline *past = &subject->timeline;
    size_t first =
        subject->is_file ? past->count : MAX(past->count, (size_t)(time(NULL) - past->start_s) / STEP_S + 1);
    struct seer seer = availability_train(past, past->count, subject->method);
    struct timeline coming = {timeline_time_s(past, first), past->reckoning, subject->steps,
                              allocate(subject->steps, 1)};
    for (size_t i = 0; i < coming.count; i++)
        coming.states[i] = (uint8_t)availability_forecast(&seer, past, past->count - 1, first + i,
                                                          (double[MOST_CLASSES]){0});
    c45_destroy(seer.tree);
    return coming;
}

/* Of a tree from the first half of the history on the second, at leads spread over the forecast. */
static double accuracy_of(const struct subject *subject)
{
    enum { LEADS = 8 };
    size_t middle = availability_middle(&subject->timeline);
    struct seer seer = availability_train(&subject->timeline, middle, subject->method);
    double right = 0;
    double count = 0;
    for (size_t i = 0; i < LEADS; i++) {
        struct accuracy accuracy =
            availability_score(&seer, &subject->timeline, middle, 1 + subject->steps * i / LEADS);
        right += accuracy.count > 0 ? accuracy.tree * (double)accuracy.count : 0;
        count += (double)accuracy.count;
    }
    c45_destroy(seer.tree);
    return round(1000 * right / count) / 1000;
}

static json_t *describe_time(time_t time, enum reckoning reckoning)
{
    char text[64];
    struct tm date;
    if (reckoning == RECKON_FROM_MONDAY)
        return json_integer(time);
    strftime(text, sizeof text, reckoning == RECKON_IN_ZONE ? "%FT%T%z" : "%FT%T",
             (reckoning == RECKON_IN_ZONE ? localtime_r : gmtime_r)(&time, &date));
    return json_string(text);
}

static void print_value(const char *before, const json_t *value, const char *after)
{
    char *text = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
    printf("%s%s%s", before, text ? text : json_string_value(value), after);
    free(text);
}

static void print_forecast(json_t *header, const struct timeline *coming, bool with_header)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (with_header ? header : NULL, key, value) {
        printf("# %s", key);
        print_value("=", value, "\n");
    }
    if (with_header)
        puts("seconds,state");
    /* A wall clock's times would be read back as seconds in some zone. */
    for (size_t i = 0; i < coming->count; i++) {
        json_t *time =
            describe_time(timeline_time_s(coming, i),
                          coming->reckoning == RECKON_AS_WRITTEN ? RECKON_AS_WRITTEN : RECKON_FROM_MONDAY);
        print_value("", time, ",");
        puts(presence_names[coming->states[i]]);
        json_decref(time);
    }
}

int command_avail_forecast(const struct options *options)
{
    struct subject subject;
    int status = load_subject(options, false, &subject);
    if (status != 0)
        return status;
    struct timeline coming = forecast(&subject);
    char *zone = zone_name();
    json_t *header = json_pack(
        "{s:s,s:o,s:o,s:o,s:i,s:o,s:o?}", "zone", coming.reckoning == RECKON_IN_ZONE ? zone : "none", "made",
        describe_time(time(NULL), RECKON_IN_ZONE), "start", describe_time(coming.start_s, coming.reckoning),
        "end", describe_time(timeline_time_s(&coming, coming.count), coming.reckoning), "step", STEP_S,
        "method", json_sprintf("C4.5/%s", method_names[subject.method]), "accuracy",
        json_real(accuracy_of(&subject)));
    if (options->given[OPTION_JSON]) {
        json_t *states = json_array();
        for (size_t i = 0; i < coming.count; i++)
            json_array_append_new(states, json_string(presence_names[coming.states[i]]));
        json_object_set_new(header, "states", states);
        print_listing(header, NULL, NULL, 0, options);
    } else {
        print_forecast(header, &coming, !options->given[OPTION_NO_HEADER]);
    }
    json_decref(header);
    free(zone);
    free(coming.states);
    free(subject.timeline.states);
    return 0;
}

int command_avail_metrics(const struct options *options)
{
    static const char *const keys[] = {"state", "count",     "clustering", "cohesion",
                                       "scope", "stability", NULL};
    struct subject subject;
    int status = load_subject(options, true, &subject);
    if (status != 0)
        return status;
    struct timeline coming = subject.is_file ? (struct timeline){0} : forecast(&subject);
    const struct timeline *measured = subject.is_file ? &subject.timeline : &coming;
    json_t *rows = json_array();
    for (enum presence state = 0; state < PRESENCE_UNKNOWN; state++) {
        struct metrics metrics = timeline_metrics(measured->states, measured->count, state);
        json_array_append_new(rows, json_pack("{s:s,s:i,s:i,s:f,s:i,s:f}", keys[0], presence_names[state],
                                              keys[1], (int)metrics.count, keys[2], (int)metrics.clustering,
                                              keys[3], metrics.cohesion, keys[4], (int)metrics.scope, keys[5],
                                              metrics.stability));
    }
    print_listing(rows, rows, keys, 3, options);
    json_decref(rows);
    free(coming.states);
    free(subject.timeline.states);
    return 0;
}
