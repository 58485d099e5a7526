#include "sim/scenario.h"

#include "config/settings.h"
#include "config/tree.h"
#include "trace/trace.h"
#include "wire/hook_protocol.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LATEST_S 1e7

static const char *const shape_names[] = {"static", "pinned", "farm", "lockstep", NULL};

/* After the first fault, everything reads as its default. */
struct reader {
    const char *path;
    struct error *error;
    bool failed;
    int host_count;
    int task_count;
    size_t change_count;
};

static void fail(struct reader *reader, const config_setting_t *entry, const char *cause)
{
    unsigned line = config_setting_source_line(entry);
    if (!reader->failed)
        error_set(reader->error, "%s:%u: %s", reader->path, line ? line : 1, cause);
    reader->failed = true;
}

static const config_setting_t *member(const config_setting_t *group, const char *name)
{
    const config_setting_t *entry = NULL;
    for (unsigned i = 0;
         group && config_setting_is_group(group) && (entry = config_setting_get_elem(group, i)); i++)
        if (strcasecmp(config_setting_name(entry), name) == 0)
            return entry;
    return NULL;
}

static void check_keys(struct reader *reader, const config_setting_t *group, const char *const *keys)
{
    const config_setting_t *entry = NULL;
    if (group && !config_setting_is_group(group))
        fail(reader, group, "expected a group: { key = value; ... }");
    for (unsigned i = 0; group && !reader->failed && (entry = config_setting_get_elem(group, i)); i++) {
        const char *name = config_setting_name(entry);
        struct error cause;
        char *known = choice_list(keys);
        if (choice_find(keys, name) < 0 && !error_set(&cause, "unknown key %s; expected %s", name, known))
            fail(reader, entry, cause.text);
        if (member(group, name) != entry && !error_set(&cause, "%s is set twice", name))
            fail(reader, entry, cause.text);
        free(known);
    }
}

struct bounds {
    double least;
    double most;
    bool whole;
};

static double number_of(struct reader *reader, const config_setting_t *entry, const char *name,
                        struct bounds bounds)
{
    json_t *value = tree_value(entry);
    double number = json_number_value(value);
    struct error cause;
    if (!json_is_number(value) || number < bounds.least || number > bounds.most ||
        (bounds.whole && number != floor(number))) {
        error_set(&cause, "%s must be a%s number from %g to %g", name, bounds.whole ? " whole" : "",
                  bounds.least, bounds.most);
        fail(reader, entry, cause.text);
        number = bounds.least;
    }
    json_decref(value);
    return number;
}

static double number(struct reader *reader, const config_setting_t *group, const char *name,
                     double by_default, struct bounds bounds)
{
    return member(group, name) ? number_of(reader, member(group, name), name, bounds) : by_default;
}

static int item_count(const config_setting_t *list)
{
    return list && (config_setting_is_list(list) || config_setting_is_array(list))
               ? config_setting_length(list)
               : list != NULL;
}

static void add_change(struct reader *reader, const config_setting_t *entry, struct host_group *group,
                       struct load_change change)
{
    if (++reader->change_count > MOST_LOAD_CHANGES) {
        fail(reader, entry, "more changes of load than the limit of ten million");
        return;
    }
    if ((group->change_count & (group->change_count - 1)) == 0)
        group->changes = must(reallocarray(group->changes, 2 * group->change_count + 1, sizeof change));
    group->changes[group->change_count++] = change;
}

static int compare_changes(const void *left, const void *right)
{
    double difference = ((const struct load_change *)left)->at_s - ((const struct load_change *)right)->at_s;
    return (difference > 0) - (difference < 0);
}

static void read_spells(struct reader *reader, const config_setting_t *spells, struct host_group *group)
{
    static const char *const keys[] = {"threads", "from", "until", NULL};
    const config_setting_t *spell = NULL;
    for (int i = 0; (spell = tree_item(spells, i)); i++) {
        check_keys(reader, spell, keys);
        double end_s = group->cycle_s > 0 ? group->cycle_s : LATEST_S;
        double threads = number(reader, spell, "threads", 1, (struct bounds){0, 1e6, false});
        double from_s = number(reader, spell, "from", 0, (struct bounds){0, end_s, false});
        double until_s = number(reader, spell, "until", end_s, (struct bounds){from_s, end_s, false});
        if (!member(spell, "from") && group->cycle_s == 0)
            group->threads += threads;
        else
            add_change(reader, spell, group, (struct load_change){from_s, threads});
        add_change(reader, spell, group, (struct load_change){until_s, -threads});
    }
    if (group->change_count > 0)
        qsort(group->changes, group->change_count, sizeof *group->changes, compare_changes);
    double total = group->threads;
    for (size_t i = 0; i < group->change_count; i++)
        group->changes[i].threads = fmax(0, total += group->changes[i].threads);
}

/* A row a step, and round again at the end. */
static void read_trace(struct reader *reader, const config_setting_t *hosts, struct host_group *group)
{
    const config_setting_t *entry = member(hosts, "trace");
    const char *name = config_setting_get_string(entry);
    double scale = number(reader, hosts, "scale", 1, (struct bounds){0, 1e6, false});
    double step_s = number(reader, hosts, "step", 1, (struct bounds){0.001, 1e5, false});
    char *scenario = must(strdup(reader->path));
    char *path =
        name && *name == '/' ? must(strdup(name)) : format_text("%s/%s", dirname(scenario), name ? name : "");
    struct error cause = {"trace must be a file's name, and cannot stand beside outside or cycle"};
    struct trace *trace = name && !member(hosts, "outside") && !member(hosts, "cycle")
                              ? trace_open(path, (struct trace_hints){0}, &cause)
                              : NULL;
    enum trace_status status = trace ? TRACE_ROW : TRACE_FAILED;
    for (struct trace_row row;
         status == TRACE_ROW && !reader->failed && (status = trace_next(trace, &row, &cause)) == TRACE_ROW;) {
        if (!isnan(row.value))
            add_change(reader, entry, group,
                       (struct load_change){group->cycle_s, fmin(row.value * scale, 1e6)});
        group->cycle_s += step_s;
    }
    if (status == TRACE_FAILED)
        fail(reader, entry, cause.text);
    trace_close(trace);
    free(path);
    free(scenario);
}

static void read_hosts(struct reader *reader, const config_setting_t *hosts, struct host_group *group)
{
    static const char *const keys[] = {"count", "cpus",  "speed", "outside", "cycle",
                                       "trace", "scale", "step",  "wake",    NULL};
    check_keys(reader, hosts, keys);
    group->count = (int)number(reader, hosts, "count", 1, (struct bounds){1, MAX_HOSTS, true});
    group->power.cpus = number(reader, hosts, "cpus", 1, (struct bounds){0.01, 4096, false});
    group->power.speed = number(reader, hosts, "speed", 1, (struct bounds){0.01, 100, false});
    group->wake_s = number(reader, hosts, "wake", 0, (struct bounds){0, 10, false});
    group->cycle_s = number(reader, hosts, "cycle", 0, (struct bounds){0.01, LATEST_S, false});
    if ((reader->host_count += group->count) > MAX_HOSTS)
        fail(reader, hosts, "more hosts than PVM's limit of 4095");
    if (member(hosts, "trace"))
        read_trace(reader, hosts, group);
    else
        read_spells(reader, member(hosts, "outside"), group);
}

static void read_job(struct reader *reader, const config_setting_t *job, struct job_plan *plan)
{
    static const char *const keys[] = {"shape",     "start", "costs", "repeat", "rounds",
                                       "megabytes", "calls", "user",  NULL};
    check_keys(reader, job, keys);
    const config_setting_t *shape = member(job, "shape");
    const config_setting_t *costs = member(job, "costs");
    plan->shape = shape ? choice_find(shape_names, config_setting_get_string(shape)) : SHAPE_STATIC;
    if (plan->shape < 0)
        fail(reader, shape, "shape must be \"static\", \"pinned\", \"farm\" or \"lockstep\"");
    plan->user = (int)number(reader, job, "user", 1, (struct bounds){1, MOST_USERS, true});
    plan->start_s = number(reader, job, "start", 0, (struct bounds){0, LATEST_S, false});
    plan->rounds = (int)number(reader, job, "rounds", 40, (struct bounds){1, 1e6, true});
    plan->image_bytes = 1e6 * number(reader, job, "megabytes", 1, (struct bounds){0, 1e6, false});
    plan->calls_per_cpu_s = number(reader, job, "calls", 0, (struct bounds){0, 1e7, false});
    int listed = item_count(costs);
    double count = listed * number(reader, job, "repeat", 1, (struct bounds){1, MOST_SIMULATED_TASKS, true});
    if (count == 0)
        fail(reader, job, "a job needs costs, in CPU seconds: costs = (3, 1.5);");
    if (reader->task_count + count > MOST_SIMULATED_TASKS)
        fail(reader, job, "more tasks than the limit of a million");
    if (reader->failed)
        return;
    plan->cost_count = (int)count;
    reader->task_count += plan->cost_count;
    plan->costs_s = allocate((size_t)plan->cost_count, sizeof *plan->costs_s);
    for (int i = 0; i < plan->cost_count; i++)
        plan->costs_s[i] =
            i < listed ? number_of(reader, tree_item(costs, i), "a cost", (struct bounds){1e-6, 1e6, false})
                       : plan->costs_s[i - listed];
}

static void read_scenario(struct reader *reader, const config_setting_t *root, struct scenario *scenario)
{
    static const char *const keys[] = {"version", "hosts", "jobs", "network", "warm_up", NULL};
    static const char *const network_keys[] = {"delay", "loss", "megabytes_per_second", NULL};
    const config_setting_t *network = member(root, "network");
    check_keys(reader, root, keys);
    check_keys(reader, network, network_keys);
    number(reader, root, "version", 1,
           (struct bounds){SCENARIO_FORMAT_VERSION, SCENARIO_FORMAT_VERSION, true});
    scenario->warm_up_s = number(reader, root, "warm_up", 4, (struct bounds){0, 1e5, false});
    scenario->delay_s = number(reader, network, "delay", 0.0001, (struct bounds){0, 10, false});
    scenario->loss = number(reader, network, "loss", 0, (struct bounds){0, 0.9, false});
    scenario->link_bytes_per_s =
        1e6 * number(reader, network, "megabytes_per_second", 1000, (struct bounds){0.01, 1e6, false});

    scenario->group_count = item_count(member(root, "hosts"));
    scenario->job_count = item_count(member(root, "jobs"));
    scenario->groups = allocate((size_t)scenario->group_count, sizeof *scenario->groups);
    scenario->jobs = allocate((size_t)scenario->job_count, sizeof *scenario->jobs);
    if (scenario->group_count == 0 || scenario->job_count == 0)
        fail(reader, root, "a scenario needs hosts and jobs; see pvmlb-scenario(5)");
    for (int i = 0; i < scenario->group_count && !reader->failed; i++)
        read_hosts(reader, tree_item(member(root, "hosts"), i), &scenario->groups[i]);
    for (int i = 0; i < scenario->job_count && !reader->failed; i++)
        read_job(reader, tree_item(member(root, "jobs"), i), &scenario->jobs[i]);
}

bool scenario_load(const char *path, struct scenario *scenario, struct error *error)
{
    config_t tree;
    struct reader reader = {.path = path, .error = error};
    *scenario = (struct scenario){0};
    if (!tree_load(path, "hosts = ({ count = 4; }, { speed = 2; }); jobs = ({ costs = (3, 1.5); });", &tree,
                   error))
        return false;
    read_scenario(&reader, config_root_setting(&tree), scenario);
    config_destroy(&tree);
    return !reader.failed;
}

void scenario_free(struct scenario *scenario)
{
    for (int i = 0; i < scenario->group_count; i++)
        free(scenario->groups[i].changes);
    for (int i = 0; i < scenario->job_count; i++)
        free(scenario->jobs[i].costs_s);
    free(scenario->groups);
    free(scenario->jobs);
}
