#include "sim/scenario.h"

#include "sim/reader.h"
#include "trace/states.h"
#include "wire/hook_protocol.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LATEST_S 1e7

static const char *const shape_names[] = {"static", "pinned", "farm", "lockstep", "scattered", NULL};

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
        reader_fail(reader, entry, "more changes of load than the limit of ten million");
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
        reader_check_keys(reader, spell, keys);
        double end_s = group->cycle_s > 0 ? group->cycle_s : LATEST_S;
        double threads = reader_number(reader, spell, "threads", 1, (struct bounds){0, 1e6, false});
        double from_s = reader_number(reader, spell, "from", 0, (struct bounds){0, end_s, false});
        double until_s = reader_number(reader, spell, "until", end_s, (struct bounds){from_s, end_s, false});
        if (!reader_member(spell, "from") && group->cycle_s == 0)
            group->threads += threads;
        else
            add_change(reader, spell, group, (struct load_change){from_s, threads, false});
        add_change(reader, spell, group, (struct load_change){until_s, -threads, false});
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
    const config_setting_t *entry = reader_member(hosts, "trace");
    double scale = reader_number(reader, hosts, "scale", 1, (struct bounds){0, 1e6, false});
    double step_s = reader_number(reader, hosts, "step", 1, (struct bounds){0.001, 1e5, false});
    char *path = reader_path(reader, entry);
    struct error cause;
    struct trace *trace = trace_open(path, (struct trace_hints){0}, &cause);
    enum trace_status status = trace ? TRACE_ROW : TRACE_FAILED;
    for (struct trace_row row;
         status == TRACE_ROW && !reader->failed && (status = trace_next(trace, &row, &cause)) == TRACE_ROW;) {
        if (!isnan(row.value))
            add_change(reader, entry, group,
                       (struct load_change){group->cycle_s, fmin(row.value * scale, 1e6), false});
        group->cycle_s += step_s;
    }
    if (status == TRACE_FAILED)
        reader_fail(reader, entry, cause.text);
    trace_close(trace);
    free(path);
}

/* The file's first HISTORY seconds lie before time 0. The rest repeats. */
static void read_schedule(struct reader *reader, const config_setting_t *hosts, struct host_group *group)
{
    const config_setting_t *entry = reader_member(hosts, "schedule");
    const struct timeline *schedule = &group->schedule;
    double owner =
        reader_number(reader, hosts, "owner", 4 * fmax(1, group->power.cpus), (struct bounds){0, 1e6, false});
    char *path = reader_path(reader, entry);
    struct error cause;
    if (!states_load(path, (struct trace_hints){0}, false, &group->schedule, &cause))
        reader_fail(reader, entry, cause.text);
    free(path);
    group->history_steps =
        (size_t)(reader_number(reader, hosts, "history", 0,
                               (struct bounds){0, fmax(0, (double)schedule->count - 1) * STEP_S, false}) /
                 STEP_S);
    for (size_t step = group->history_steps; step < schedule->count && !reader->failed; step++) {
        enum presence state = schedule->states[step];
        if (state != PRESENCE_UNKNOWN &&
            (step == group->history_steps || state != schedule->states[step - 1]))
            add_change(reader, entry, group,
                       (struct load_change){group->cycle_s, state == PRESENCE_BUSY ? owner : 0,
                                            state == PRESENCE_OFF});
        group->cycle_s += STEP_S;
    }
}

static void read_load(struct reader *reader, const config_setting_t *hosts, struct host_group *group)
{
    if (!!reader_member(hosts, "trace") + !!reader_member(hosts, "schedule") +
            (reader_member(hosts, "outside") || reader_member(hosts, "cycle")) >
        1)
        reader_fail(reader, hosts, "give only one of trace, schedule, and outside with its cycle");
    else if (reader_member(hosts, "trace"))
        read_trace(reader, hosts, group);
    else if (reader_member(hosts, "schedule"))
        read_schedule(reader, hosts, group);
    else
        read_spells(reader, reader_member(hosts, "outside"), group);
}

static void read_service(struct reader *reader, const config_setting_t *entry, struct service *service)
{
    static const char *const keys[] = {"hosts", "capacity", "start", "stay", "until", "outside",
                                       "cycle", "trace",    "scale", "step", NULL};
    reader_check_keys(reader, entry, keys);
    service->hosts = (int)reader_number(reader, entry, "hosts", 1, (struct bounds){1, MAX_HOSTS, true});
    service->capacity = reader_number(reader, entry, "capacity", 1, (struct bounds){0.01, 1e6, false});
    service->start_s = reader_number(reader, entry, "start", 120, (struct bounds){0, 1e5, false});
    service->stay_s = reader_number(reader, entry, "stay", 0, (struct bounds){10, 1e6, false});
    service->demand.cycle_s = reader_number(reader, entry, "cycle", 0, (struct bounds){1, LATEST_S, false});
    read_load(reader, entry, &service->demand);
    service->until_s =
        reader_number(reader, entry, "until", service->demand.cycle_s, (struct bounds){1, LATEST_S, false});
    if (service->until_s == 0 || service->until_s > LATEST_S)
        reader_fail(reader, entry,
                    "a service needs a trace of at most 1e7 seconds, or the time until which it runs");
}

static void read_hosts(struct reader *reader, const config_setting_t *hosts, struct host_group *group)
{
    static const char *const keys[] = {"count", "cpus", "speed",    "outside", "cycle", "trace", "scale",
                                       "step",  "wake", "schedule", "history", "owner", NULL};
    reader_check_keys(reader, hosts, keys);
    group->count = (int)reader_number(reader, hosts, "count", 1, (struct bounds){1, MAX_HOSTS, true});
    group->power.cpus = reader_number(reader, hosts, "cpus", 1, (struct bounds){0.01, 4096, false});
    group->power.speed = reader_number(reader, hosts, "speed", 1, (struct bounds){0.01, 100, false});
    group->wake_s = reader_number(reader, hosts, "wake", 0, (struct bounds){0, 10, false});
    group->cycle_s = reader_number(reader, hosts, "cycle", 0, (struct bounds){0.01, LATEST_S, false});
    if ((reader->host_count += group->count) > MAX_HOSTS)
        reader_fail(reader, hosts, "more hosts than PVM's limit of 4095");
    read_load(reader, hosts, group);
}

static void read_job(struct reader *reader, const config_setting_t *job, struct job_plan *plan)
{
    static const char *const keys[] = {"shape",     "start", "costs", "repeat", "rounds",
                                       "megabytes", "calls", "user",  NULL};
    reader_check_keys(reader, job, keys);
    const config_setting_t *shape = reader_member(job, "shape");
    const config_setting_t *costs = reader_member(job, "costs");
    plan->shape = shape ? choice_find(shape_names, config_setting_get_string(shape)) : SHAPE_STATIC;
    if (plan->shape < 0)
        reader_fail(reader, shape,
                    "shape must be \"static\", \"pinned\", \"farm\", \"lockstep\" or \"scattered\"");
    plan->user = (int)reader_number(reader, job, "user", 1, (struct bounds){1, MOST_USERS, true});
    plan->start_s = reader_number(reader, job, "start", 0, (struct bounds){0, LATEST_S, false});
    plan->rounds = (int)reader_number(reader, job, "rounds", 40, (struct bounds){1, 1e6, true});
    plan->image_bytes = 1e6 * reader_number(reader, job, "megabytes", 1, (struct bounds){0, 1e6, false});
    plan->calls_per_cpu_s = reader_number(reader, job, "calls", 0, (struct bounds){0, 1e7, false});
    int listed = item_count(costs);
    double count =
        listed * reader_number(reader, job, "repeat", 1, (struct bounds){1, MOST_SIMULATED_TASKS, true});
    if (count == 0)
        reader_fail(reader, job, "a job needs costs, in CPU seconds: costs = (3, 1.5);");
    if (reader->task_count + count > MOST_SIMULATED_TASKS)
        reader_fail(reader, job, "more tasks than the limit of a million");
    if (reader->failed)
        return;
    plan->cost_count = (int)count;
    reader->task_count += plan->cost_count;
    plan->costs_s = allocate((size_t)plan->cost_count, sizeof *plan->costs_s);
    for (int i = 0; i < plan->cost_count; i++)
        plan->costs_s[i] = i < listed ? reader_number_of(reader, tree_item(costs, i), "a cost",
                                                         (struct bounds){1e-6, 1e6, false})
                                      : plan->costs_s[i - listed];
}

static void read_scenario(struct reader *reader, const config_setting_t *root, struct scenario *scenario)
{
    static const char *const keys[] = {"version", "hosts", "jobs", "network", "warm_up", "service", NULL};
    static const char *const network_keys[] = {"delay", "loss", "megabytes_per_second", NULL};
    const config_setting_t *network = reader_member(root, "network");
    reader_check_keys(reader, root, keys);
    reader_check_keys(reader, network, network_keys);
    reader_number(reader, root, "version", 1,
                  (struct bounds){SCENARIO_FORMAT_VERSION, SCENARIO_FORMAT_VERSION, true});
    scenario->warm_up_s = reader_number(reader, root, "warm_up", 4, (struct bounds){0, 1e5, false});
    scenario->delay_s = reader_number(reader, network, "delay", 0.0001, (struct bounds){0, 10, false});
    scenario->loss = reader_number(reader, network, "loss", 0, (struct bounds){0, 0.9, false});
    scenario->link_bytes_per_s =
        1e6 * reader_number(reader, network, "megabytes_per_second", 1000, (struct bounds){0.01, 1e6, false});

    if (reader_member(root, "service")) {
        read_service(reader, reader_member(root, "service"), &scenario->service);
        if (reader_member(root, "hosts") || reader_member(root, "jobs"))
            reader_fail(reader, root, "a scenario has either a service, or hosts and jobs");
        return;
    }
    scenario->group_count = item_count(reader_member(root, "hosts"));
    scenario->job_count = item_count(reader_member(root, "jobs"));
    scenario->groups = allocate((size_t)scenario->group_count, sizeof *scenario->groups);
    scenario->jobs = allocate((size_t)scenario->job_count, sizeof *scenario->jobs);
    if (scenario->group_count == 0 || scenario->job_count == 0)
        reader_fail(reader, root, "a scenario needs hosts and jobs; see pvmlb-scenario(5)");
    for (int i = 0; i < scenario->group_count && !reader->failed; i++)
        read_hosts(reader, tree_item(reader_member(root, "hosts"), i), &scenario->groups[i]);
    for (int i = 0; i < scenario->job_count && !reader->failed; i++)
        read_job(reader, tree_item(reader_member(root, "jobs"), i), &scenario->jobs[i]);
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
    for (int i = 0; i < scenario->group_count; i++) {
        free(scenario->groups[i].changes);
        free(scenario->groups[i].schedule.states);
    }
    free(scenario->service.demand.changes);
    for (int i = 0; i < scenario->job_count; i++)
        free(scenario->jobs[i].costs_s);
    free(scenario->groups);
    free(scenario->jobs);
}
