/* Stands in for lbd/: samples the simulated hosts, carries the messages, and makes the moves. */
#include "sim/world.h"

#include <math.h>

/* Of the test cluster. The policy has figures of its own, which need not be right. */
#define FREEZING_CPU_S 0.006
#define COPY_BYTES_PER_CPU_S 1.7e9
#define RETRANSMISSION_S 0.2

enum { MASTER = 1, TID_SERIAL_MASK = (1 << 18) - 1, MESSAGES_BETWEEN_HOSTS_PER_MOVE = 4 };

/* As on TCP, a lost message comes late, and holds up those behind it. */
static void send_message(struct world *world, int host, double *busy_s, happening *happen, const void *parcel,
                         size_t bytes)
{
    double delay_s = host == MASTER ? 0 : world->scenario->delay_s;
    for (int losses = 0; host != MASTER && random_between(&world->random, 0, 1) < world->scenario->loss;
         losses++)
        delay_s += ldexp(RETRANSMISSION_S, losses < 9 ? losses : 9);
    *busy_s = fmax(*busy_s, world->agenda.now_s + delay_s);
    agenda_add(&world->agenda, *busy_s, happen, host, parcel, bytes);
}

#define SEND(world, host, link, happen, parcel)                                                              \
    send_message(world, host, &(world)->hosts[host].link##_busy_s, happen, parcel, sizeof *(parcel))

static void on_review(struct world *world, int is_periodic, const void *parcel)
{
    (void)parcel;
    world->outcome.deciding_s -= monotonic_s();
    dispatcher_review(world->dispatcher, world->agenda.now_s);
    world->outcome.deciding_s += monotonic_s();
    if (is_periodic)
        agenda_add(&world->agenda, world->agenda.now_s + world->settings->period_s, on_review, true, NULL, 0);
    else
        world->review_is_due = false;
}

static void on_report(struct world *world, int host, const void *report)
{
    hosts_report(world->cluster, host, report, world->agenda.now_s);
    if (!world->review_is_due)
        agenda_add(&world->agenda, world->agenda.now_s, on_review, false, NULL, 0);
    world->review_is_due = true;
}

static bool may_be_offered(const struct world *world, const struct sim_task *task)
{
    return world->settings->migration && task->demand >= LEAST_MOVED_DEMAND;
}

static void summarise(struct world *world, struct sim_host *host)
{
    struct report *report = &host->node.report;
    int *movable = &report->movable[world->settings->policy];
    const struct sim_task *task = NULL;
    report->own = report->tasks = *movable = 0;
    report->homed = host->homed;
    report->arrivals = host->spawned;
    LIST_FOREACH (task, &host->tasks, link) {
        report->tasks++;
        report->own += task->demand;
        *movable += may_be_offered(world, task);
    }
}

void daemon_tasks_changed(struct world *world, int number)
{
    struct sim_host *host = &world->hosts[number];
    if (!world->dispatcher)
        return;
    summarise(world, host);
    if (node_should_report(&host->node, world->agenda.now_s)) {
        world->outcome.reports++;
        SEND(world, number, uplink, on_report, &host->node.report);
    }
}

static void on_sample(struct world *world, int number, const void *parcel)
{
    (void)parcel;
    struct sim_host *host = &world->hosts[number];
    struct report *report = &host->node.report;
    struct sim_task *task = NULL;
    machine_catch_up(world, number);
    LIST_FOREACH (task, &host->tasks, link) {
        double cpu_share = (task->cpu_s - task->sampled_cpu_s) / world->settings->period_s;
        task->demand = node_task_demand(task->demand, task->left_s > 0 || task->is_moving, cpu_share,
                                        report->power.cpus, 1);
        task->sampled_cpu_s = task->cpu_s;
    }
    report->outside[POLICY_CJD] = host->outside;
    if (host->forecaster) {
        forecaster_observe(host->forecaster, host->outside);
        forecaster_train_if_due(host->forecaster);
        report->outside[POLICY_CJD_HLP] = forecaster_forecast(host->forecaster, world->settings->model);
    }
    node_note_sample(&host->node);
    daemon_tasks_changed(world, number);
    agenda_add(&world->agenda, world->agenda.now_s + world->settings->period_s, on_sample, number, NULL, 0);
}

struct question {
    int round;
    double lmax[BALANCING_POLICIES];
};

struct answer {
    int round;
    struct report report;
    struct offer offer;
};

static void on_offer(struct world *world, int host, const void *parcel)
{
    const struct answer *answer = parcel;
    hosts_report(world->cluster, host, &answer->report, world->agenda.now_s);
    world->outcome.deciding_s -= monotonic_s();
    dispatcher_offer(world->dispatcher, host, answer->round, &answer->offer, world->agenda.now_s);
    world->outcome.deciding_s += monotonic_s();
}

static void on_asked(struct world *world, int number, const void *parcel)
{
    const struct question *question = parcel;
    struct sim_host *host = &world->hosts[number];
    const struct sim_task *task = NULL;
    summarise(world, host);
    struct answer answer = {.round = question->round, .report = host->node.report};
    node_begin_offer(&host->node, question->lmax, world->settings->period_s, &answer.offer);
    LIST_FOREACH (task, &host->tasks, link) {
        const struct job_plan *plan = world->jobs[task->job].plan;
        if (may_be_offered(world, task))
            offer_add(&answer.offer,
                      &(struct candidate){task->tid, world->settings->policy, task->demand,
                                          task->sampled_cpu_s, plan->image_bytes, plan->calls_per_cpu_s});
    }
    SEND(world, number, uplink, on_offer, &answer);
}

static void ask(void *context, int host, int round, const double lmax[BALANCING_POLICIES])
{
    struct world *world = context;
    struct question question = {round, {lmax[0], lmax[1]}};
    world->outcome.messages += 2;
    SEND(world, host, downlink, on_asked, &question);
}

struct journey {
    struct move move;
    enum move_ending ending;
    double frozen_s;
};

static void on_move_ended(struct world *world, int home, const void *parcel)
{
    (void)home;
    const struct journey *journey = parcel;
    dispatcher_move_ended(world->dispatcher, journey->move.tid, journey->ending, journey->move.image_bytes,
                          journey->frozen_s, world->agenda.now_s);
}

static struct sim_task *find_task(const struct world *world, int tid)
{
    return world->hosts[host_of_tid(tid)].by_serial[tid & TID_SERIAL_MASK];
}

static void on_arrival(struct world *world, int home, const void *parcel)
{
    struct journey journey = *(const struct journey *)parcel;
    struct sim_task *task = find_task(world, journey.move.tid);
    int ends[] = {task->host, journey.move.to};
    if (task->host) {
        for (int i = 0; i < 2; i++)
            machine_catch_up(world, ends[i]);
        LIST_REMOVE(task, link);
        LIST_INSERT_HEAD(&world->hosts[journey.move.to].tasks, task, link);
        task->host = journey.move.to;
        task->is_moving = false;
        task->demand = 1;
        for (int i = 0; i < 2; i++) {
            machine_replan(world, ends[i]);
            daemon_tasks_changed(world, ends[i]);
        }
        journey.ending = MOVE_ARRIVED;
        world->outcome.moves++;
    }
    SEND(world, home, uplink, on_move_ended, &journey);
}

static double cpu_share(const struct sim_host *host, double more_threads)
{
    return power_share(host->group->power, machine_runnable(host) + more_threads);
}

static void on_order(struct world *world, int home, const void *parcel)
{
    struct journey journey = {.move = *(const struct move *)parcel, .ending = MOVE_TASK_STAYED};
    struct sim_task *task = find_task(world, journey.move.tid);
    if (!task->host || task->is_moving || task->host == journey.move.to) {
        SEND(world, home, uplink, on_move_ended, &journey);
        return;
    }
    machine_catch_up(world, task->host);
    task->is_moving = true;
    machine_replan(world, task->host);
    double bytes = journey.move.image_bytes;
    double share =
        fmin(cpu_share(&world->hosts[task->host], 0), cpu_share(&world->hosts[journey.move.to], 1));
    journey.frozen_s = FREEZING_CPU_S / share +
                       fmax(bytes / COPY_BYTES_PER_CPU_S / share, bytes / world->scenario->link_bytes_per_s) +
                       MESSAGES_BETWEEN_HOSTS_PER_MOVE * world->scenario->delay_s;
    agenda_add(&world->agenda, world->agenda.now_s + journey.frozen_s, on_arrival, home, &journey,
               sizeof journey);
}

static void order(void *context, const struct move *move)
{
    struct world *world = context;
    int home = host_of_tid(move->tid);
    world->outcome.messages += 2 + MESSAGES_BETWEEN_HOSTS_PER_MOVE;
    SEND(world, home, downlink, on_order, move);
}

void daemons_start(struct world *world)
{
    const struct settings *settings = world->settings;
    world->cluster->rule = settings->thresholds;
    world->cluster->period_s = settings->period_s;
    world->dispatcher = dispatcher_create(world->cluster, (struct dispatcher_actions){ask, order, world});
    agenda_add(&world->agenda, world->agenda.now_s, on_review, true, NULL, 0);
    for (int number = 1; number <= world->host_count; number++) {
        struct sim_host *host = &world->hosts[number];
        host->node.report =
            (struct report){.power = host->group->power, .kind = {1, 1, 1}, .free_bytes = 1e15};
        host->node.reported_s = -INFINITY;
        if (settings->policy == POLICY_CJD_HLP)
            host->forecaster = forecaster_create(
                (struct forecaster_settings){settings->model, 1, settings->refit_error, (uint64_t)number});
        agenda_add(&world->agenda,
                   world->agenda.now_s + settings->period_s * random_between(&world->random, 0, 1), on_sample,
                   number, NULL, 0);
    }
}
