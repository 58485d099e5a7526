/* Stands in for lbd/ on each host. */
#include "sim/world.h"

#include <math.h>

#define RETRANSMISSION_S 0.2

struct sim_daemon *daemon_of(struct world *world, int subject)
{
    return &world->users[subject % MOST_USERS].daemons[subject / MOST_USERS];
}

struct settings daemon_settings(const struct sim_daemon *daemon)
{
    char name[32];
    snprintf(name, sizeof name, "node%d", daemon->host);
    return configuration_for(daemon->user->world->configuration, name, NULL);
}

void daemon_send(struct sim_daemon *from, struct sim_daemon *to, happening *happen, const void *parcel,
                 size_t bytes)
{
    struct world *world = from->user->world;
    double *busy_s = from->host == MASTER ? &to->downlink_busy_s : &from->uplink_busy_s;
    double delay_s = from == to ? 0 : world->scenario->delay_s;
    for (int losses = 0; from != to && random_between(&world->random, 0, 1) < world->scenario->loss; losses++)
        delay_s += ldexp(RETRANSMISSION_S, losses < 9 ? losses : 9);
    *busy_s = fmax(*busy_s, world->agenda.now_s + delay_s);
    agenda_add(&world->agenda, *busy_s, happen, to->subject, parcel, bytes);
}

static bool is_own(const struct sim_daemon *daemon, const struct sim_task *task)
{
    return daemon->user->world->jobs[task->job].user == daemon->user;
}

static struct candidate as_candidate(const struct world *world, const struct sim_task *task)
{
    const struct job_plan *plan = world->jobs[task->job].plan;
    bool is_movable = world->settings.migration && task->watch.demand >= LEAST_MOVED_DEMAND;
    return (struct candidate){task->tid,
                              is_movable ? world->settings.policy : POLICY_STATIC,
                              task->watch.demand,
                              task->cpu_s,
                              task->cpu_s + task->watch.credit_s,
                              plan->image_bytes,
                              plan->calls_per_cpu_s,
                              0};
}

static void summarise(struct sim_daemon *daemon)
{
    struct world *world = daemon->user->world;
    struct report *report = &daemon->node.report;
    const struct sim_task *task = NULL;
    node_clear_tasks(&daemon->node);
    report->homed = daemon->homed;
    report->own = report->tasks = daemon->arriving;
    machine_catch_up(world, daemon->host);
    LIST_FOREACH (task, &world->hosts[daemon->host].tasks, link) {
        if (!is_own(daemon, task))
            continue;
        report->tasks++;
        struct candidate candidate = as_candidate(world, task);
        node_count_task(&daemon->node, &task->watch, &candidate, host_of_tid(task->tid) != task->host,
                        world->settings.turns);
    }
}

void daemon_tasks_changed(struct sim_user *user, int host)
{
    if (!user->daemons || user->world->hosts[host].is_off)
        return;
    struct sim_daemon *daemon = &user->daemons[host];
    summarise(daemon);
    if (daemon->group)
        group_review(daemon->group, user->world->agenda.now_s);
    else if (node_should_report(&daemon->node, user->world->agenda.now_s))
        master_report(daemon);
}

void daemon_make_offer(void *context, const double lmax[BALANCING_POLICIES], struct offer *offer)
{
    struct sim_daemon *daemon = context;
    const struct world *world = daemon->user->world;
    const struct sim_task *task = NULL;
    summarise(daemon);
    node_begin_offer(&daemon->node, lmax, offer);
    LIST_FOREACH (task, &world->hosts[daemon->host].tasks, link) {
        struct candidate candidate = as_candidate(world, task);
        if (is_own(daemon, task) && candidate.policy != POLICY_STATIC)
            offer_add(offer, &candidate);
    }
}

/* Returns the outside load, of which other users' tasks are a part. */
static double watch_tasks(struct sim_daemon *daemon)
{
    struct sim_host *host = &daemon->user->world->hosts[daemon->host];
    double outside = host->outside;
    struct sim_task *task = NULL;
    LIST_FOREACH (task, &host->tasks, link) {
        bool runnable = task->left_s > 0 || task->is_moving;
        if (!is_own(daemon, task)) {
            outside += runnable;
            continue;
        }
        double cpu_share = (task->cpu_s - task->sampled_cpu_s) / daemon->node.tuning.period_s;
        watch_task(&task->watch, runnable, cpu_share, task->cpu_s, host->group->power.cpus, 1);
        task->sampled_cpu_s = task->cpu_s;
    }
    return outside;
}

static void heed_schedule(struct sim_daemon *daemon)
{
    const struct world *world = daemon->user->world;
    const struct host_group *group = world->hosts[daemon->host].group;
    struct report *report = &daemon->node.report;
    size_t step =
        group->history_steps + (size_t)(fmod(fmax(0, world->agenda.now_s), group->cycle_s) / STEP_S);
    report->is_drained = daemon->drains && group->schedule.states[step] == PRESENCE_BUSY;
    report->risk = availability_risk(&daemon->seer, &group->schedule, step, daemon->horizon_steps);
}

static void on_sample(struct world *world, int subject, const void *parcel)
{
    (void)parcel;
    struct sim_daemon *daemon = daemon_of(world, subject);
    const struct tuning *tuning = &daemon->node.tuning;
    agenda_add(&world->agenda, world->agenda.now_s + tuning->period_s, on_sample, subject, NULL, 0);
    if (world->hosts[daemon->host].is_off)
        return;
    if (world->hosts[daemon->host].group->schedule.count > 0)
        heed_schedule(daemon);
    machine_catch_up(world, daemon->host);
    double outside = watch_tasks(daemon);
    double next = outside;
    double outlook = outside;
    if (daemon->forecaster) {
        forecaster_observe(daemon->forecaster, outside);
        forecaster_train_if_due(daemon->forecaster);
        next = forecaster_forecast(daemon->forecaster, daemon->model);
        outlook = forecaster_outlook(daemon->forecaster, daemon->model, tuning->outlook_s / tuning->period_s,
                                     daemon->node.report.power.cpus);
    }
    node_note_sample(&daemon->node, outside, next, outlook);
    daemon_tasks_changed(daemon->user, daemon->host);
}

void daemons_start(struct sim_user *user)
{
    struct world *world = user->world;
    double now_s = world->agenda.now_s;
    user->daemons = allocate((size_t)world->host_count + 1, sizeof *user->daemons);
    for (int host = 1; host <= world->host_count; host++) {
        struct sim_daemon *daemon = &user->daemons[host];
        *daemon = (struct sim_daemon){user, host, host * MOST_USERS + (int)(user - world->users),
                                      .uplink_busy_s = now_s, .downlink_busy_s = now_s};
        struct settings settings = daemon_settings(daemon);
        const struct host_group *group = world->hosts[host].group;
        daemon->model = settings.model;
        daemon->drains = settings.availability.drains;
        daemon->horizon_steps = (size_t)(settings.availability.horizon_s / STEP_S);
        if (settings.availability.keeps_history && group->history_steps > 0)
            daemon->seer =
                availability_train(&group->schedule, group->history_steps, settings.availability.method);
        daemon->node.report = (struct report){.power = world->hosts[host].group->power,
                                              .kind = {1, 1, 1},
                                              .free_bytes = 1e15,
                                              .round_trip_s = 2 * world->scenario->delay_s,
                                              .link_bytes_per_s = world->scenario->link_bytes_per_s};
        node_configure(&daemon->node, settings.tuning, settings.thresholds);
        if (world->settings.policy != POLICY_CJD)
            daemon->forecaster = forecaster_create(
                (struct forecaster_settings){settings.model, 1, settings.refit_error, (uint64_t)host});
        agenda_add(&world->agenda, now_s + settings.tuning.period_s * random_between(&world->random, 0, 1),
                   on_sample, daemon->subject, NULL, 0);
    }
    (world->settings.policy == POLICY_GROUP ? peers_start : master_start)(user);
}

void daemons_end(struct sim_user *user)
{
    for (int host = 1; user->daemons && host <= user->world->host_count; host++) {
        forecaster_destroy(user->daemons[host].forecaster);
        c45_destroy(user->daemons[host].seer.tree);
        group_destroy(user->daemons[host].group);
    }
    dispatcher_destroy(user->dispatcher);
    hosts_destroy(user->cluster);
    free(user->daemons);
}
