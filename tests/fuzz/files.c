/* The files that users give to pvmlb or that it keeps, and the structures in its messages. */
#include "tests/fuzz/targets.h"

#include "cli/hostfile.h"
#include "config/file.h"
#include "lbd/messages.h"
#include "predict/availability.h"
#include "predict/store.h"
#include "sim/scenario.h"
#include "trace/history.h"
#include "trace/states.h"

#include <assert.h>
#include <math.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOW_S = 1772452800 };

static struct error error;

/* libconfig 1.5 leaks the string at which it meets a syntax error. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libconfig.so\n";
}

static void write_seed(const char *path, const char *text)
{
    FILE *file = must(fopen(path, "w"));
    fputs(text, file);
    fclose(file);
}

static void seed_trace(const char *path)
{
    write_seed(path, "Title\r\ntime;load\r\n2026-03-01 10:00:00+01:00;1,5\r\n2026-03-01 "
                     "10:00:02+01:00;NA\r\n01.03.2026 11:00;\"2,25\"\r\n");
}

static bool read_trace(const char *path)
{
    struct trace *trace = trace_open(path, (struct trace_hints){0}, &error);
    enum trace_status status = TRACE_FAILED;
    for (struct trace_row row; trace && (status = trace_next(trace, &row, &error)) == TRACE_ROW;)
        assert(isfinite(row.seconds) && (isnan(row.value) || (row.value >= 0 && row.value <= LARGEST_LOAD)));
    trace_close(trace);
    return status == TRACE_END;
}

static void forecast_from(struct timeline *timeline)
{
    assert(timeline->count > 0 && timeline->states[timeline->count - 1] != PRESENCE_UNKNOWN);
    struct seer seer =
        availability_train(timeline, timeline->count < 2000 ? timeline->count : 2000, METHOD_PRESENT);
    double chances[MOST_CLASSES];
    assert(availability_forecast(&seer, timeline, timeline->count - 1, timeline->count + 9, chances) <
           PRESENCE_UNKNOWN);
    assert(fabs(chances[0] + chances[1] + chances[2] - 1) < 1e-6);
    c45_destroy(seer.tree);
    free(timeline->states);
}

static void seed_states(const char *path)
{
    write_seed(path, "seconds,state\n0,available\n300,busy\n600,\n900,off\n9000,off\n");
}

static bool read_states(const char *path)
{
    struct timeline timeline;
    if (states_load(path, (struct trace_hints){0}, true, &timeline, &error))
        free(timeline.states);
    bool loaded = states_load(path, (struct trace_hints){0}, false, &timeline, &error);
    if (loaded)
        forecast_from(&timeline);
    return loaded;
}

static void seed_history(const char *path)
{
    unlink(path);
    for (int i = 0; i < 8; i++)
        history_append(path, &(struct record){NOW_S - 90000 + i * i * 1000, i % 3 * 500, i / 8.0, 999},
                       &error);
}

static bool read_history(const char *path)
{
    struct timeline timeline;
    struct history_rule rule = {10, 2, 0.25, 100};
    bool loaded = history_load(path, &rule, NOW_S, &timeline, &error);
    if (loaded)
        forecast_from(&timeline);
    return loaded;
}

static void seed_model(const char *path)
{
    static const struct knowledge knowledge = {9, {{.values = {3, 0.5F}}}};
    store_write(path, &knowledge, &error);
}

static bool read_model(const char *path)
{
    static struct knowledge knowledge;
    return store_read(path, &knowledge, &error);
}

static void seed_configuration(const char *path)
{
    write_seed(path, "policy = \"cjd\"; /* c */ thresholds = { lmin = 0.5; lmax = 2; };\nstandby = { suspend "
                     "= \"a\\tb\"; resume = \"c\"; };\n"
                     "hosts = ({ name = \"n*\"; thresholds = { lmax = 3; }; }); programs = { name = \"p\"; "
                     "policy = \"group\"; };\n");
}

/* What is shown reads back as the same. */
static bool read_configuration(const char *path)
{
    json_t *configuration = config_load(path, &error);
    if (!configuration)
        return false;
    FILE *file = must(fopen("shown.conf", "w"));
    config_print(configuration, file);
    fclose(file);
    json_t *again = config_load("shown.conf", &error);
    json_t *both[] = {configuration_in_full(configuration), configuration_in_full(again)};
    assert(configuration_check(configuration, &error) && again && json_equal(both[0], both[1]));
    json_decref(both[0]);
    json_decref(both[1]);
    json_decref(again);
    json_decref(configuration);
    return true;
}

static void seed_scenario(const char *path)
{
    write_seed(
        path,
        "hosts = ({ count = 2; cycle = 4; outside = ({ threads = 2; from = 1; until = 3; }); }, { speed = 2; "
        "});\n"
        "jobs = { shape = \"farm\"; costs = (1, 2.5); repeat = 2; user = 2; }; network = { loss = 0.1; };\n");
}

static bool read_scenario(const char *path)
{
    struct scenario scenario;
    bool loaded = scenario_load(path, &scenario, &error);
    scenario_free(&scenario);
    return loaded;
}

static void seed_hostfile(const char *path)
{
    write_seed(path, "# hosts\r\n* ep=/a\none sp=5\n&two\n$three lo=me");
}

static bool read_hostfile(const char *path)
{
    struct hostfile hostfile;
    bool loaded = hostfile_read(path, &hostfile, &error);
    json_decref(hostfile_by_name(&hostfile));
    hostfile_free(&hostfile);
    return loaded;
}

static void seed_message(const char *path)
{
    json_t *message =
        json_pack("{s:o,s:o,s:{s:f}}", "notice", notice_to_json(&(struct notice){.report.power = {1, 1}}),
                  "offer", offer_to_json(&(struct offer){.count = 1}), "settings", "sampling.period", 0.5);
    json_dump_file(message, path, JSON_COMPACT);
    json_decref(message);
}

static bool read_message(const char *path)
{
    struct notice notice;
    struct offer offer;
    json_t *message = json_load_file(path, 0, NULL);
    bool is_sound = notice_from_json(&notice, json_object_get(message, "notice")) &&
                    offer_from_json(&offer, json_object_get(message, "offer")) &&
                    configuration_check(json_object_get(message, "settings"), &error);
    if (is_sound)
        assert(offer.count <= MOST_CANDIDATES && notice.report.power.cpus > 0 &&
               configuration_for(json_object_get(message, "settings"), "a", "b").tuning.period_s > 0);
    json_decref(message);
    return is_sound;
}

const struct fuzz_target fuzz_trace = {"trace", seed_trace, read_trace};
const struct fuzz_target fuzz_states = {"states", seed_states, read_states};
const struct fuzz_target fuzz_history = {"history", seed_history, read_history};
const struct fuzz_target fuzz_model = {"model", seed_model, read_model};
const struct fuzz_target fuzz_configuration = {"configuration", seed_configuration, read_configuration};
const struct fuzz_target fuzz_scenario = {"scenario", seed_scenario, read_scenario};
const struct fuzz_target fuzz_hostfile = {"hostfile", seed_hostfile, read_hostfile};
const struct fuzz_target fuzz_message = {"message", seed_message, read_message};
