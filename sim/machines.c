#include "sim/world.h"

#include <math.h>

/* What a call costs a moved task, besides its two crossings of the network. */
#define RELAY_S 25e-6
#define LEAST_WORK_S 1e-9

double machine_runnable(const struct sim_host *host)
{
    double runnable = host->outside;
    const struct sim_task *task = NULL;
    LIST_FOREACH (task, &host->tasks, link)
        runnable += task->left_s > 0 || task->is_moving;
    return runnable;
}

static double task_rate(const struct world *world, const struct sim_task *task, double host_rate)
{
    if (task->is_moving || task->left_s == 0 || world->hosts[task->host].is_off ||
        world->hosts[host_of_tid(task->tid)].is_off)
        return 0;
    double calls = task->host == host_of_tid(task->tid) ? 0 : world->jobs[task->job].plan->calls_per_cpu_s;
    return 1 / (1 / host_rate + calls * (RELAY_S + 2 * world->scenario->delay_s));
}

void machine_catch_up(struct world *world, int number)
{
    struct sim_host *host = &world->hosts[number];
    double rate = power_rate(host->group->power, machine_runnable(host));
    struct sim_task *task = NULL;
    LIST_FOREACH (task, &host->tasks, link) {
        /* A trace is left, so that it counts as running until on_due has dealt with it. */
        double work_s = fmin(task_rate(world, task, rate) * (world->agenda.now_s - host->updated_s),
                             fmax(0, task->left_s - LEAST_WORK_S));
        task->left_s -= work_s;
        task->cpu_s += work_s / host->group->power.speed;
        world->outcome.work_s += work_s;
    }
    host->updated_s = world->agenda.now_s;
}

static void on_due(struct world *world, int number, const void *parcel)
{
    (void)parcel;
    struct sim_host *host = &world->hosts[number];
    if (host->due_s != world->agenda.now_s)
        return;
    machine_catch_up(world, number);
    struct sim_task *first = NULL;
    struct sim_task *task = NULL;
    double rate = power_rate(host->group->power, machine_runnable(host));
    LIST_FOREACH (task, &host->tasks, link) {
        if (task_rate(world, task, rate) > 0 && (!first || task->left_s / task_rate(world, task, rate) <
                                                               first->left_s / task_rate(world, first, rate)))
            first = task;
    }
    host->due_s = NAN;
    if (first) {
        world->outcome.work_s += first->left_s;
        first->left_s = 0;
        job_work_done(world, first);
    }
    machine_replan(world, number);
}

void machine_replan(struct world *world, int number)
{
    struct sim_host *host = &world->hosts[number];
    double rate = power_rate(host->group->power, machine_runnable(host));
    double wait_s = INFINITY;
    const struct sim_task *task = NULL;
    LIST_FOREACH (task, &host->tasks, link) {
        if (task_rate(world, task, rate) > 0)
            wait_s = fmin(wait_s, task->left_s / task_rate(world, task, rate));
    }
    double due_s = world->agenda.now_s + wait_s;
    if (isfinite(due_s) && due_s != host->due_s)
        agenda_add(&world->agenda, due_s, on_due, number, NULL, 0);
    host->due_s = due_s;
}

static void on_load_change(struct world *world, int number, const void *parcel);

static void plan_load_change(struct world *world, int number)
{
    struct sim_host *host = &world->hosts[number];
    const struct host_group *group = host->group;
    if (host->next_change == group->change_count && group->cycle_s > 0) {
        host->next_change = 0;
        host->cycle_start_s += group->cycle_s;
    }
    if (host->next_change < group->change_count)
        agenda_add(&world->agenda,
                   fmax(world->agenda.now_s, host->cycle_start_s + group->changes[host->next_change].at_s),
                   on_load_change, number, NULL, 0);
}

static void on_load_change(struct world *world, int number, const void *parcel)
{
    (void)parcel;
    struct sim_host *host = &world->hosts[number];
    const struct load_change *change = &host->group->changes[host->next_change++];
    /* A task stalls with its home, wherever it is. */
    bool reaches_far = change->is_off != host->is_off && host->homed > 0;
    int first = reaches_far ? 1 : number;
    int last = reaches_far ? world->host_count : number;
    for (int other = first; other <= last; other++)
        machine_catch_up(world, other);
    host->outside = change->threads;
    host->is_off = change->is_off;
    for (int other = first; other <= last; other++)
        machine_replan(world, other);
    plan_load_change(world, number);
}

void machine_start(struct world *world, int number)
{
    struct sim_host *host = &world->hosts[number];
    double cycle_s = host->group->cycle_s;
    host->outside = host->group->threads;
    host->updated_s = world->agenda.now_s;
    host->cycle_start_s = cycle_s > 0 ? floor(world->agenda.now_s / cycle_s) * cycle_s : 0;
    plan_load_change(world, number);
}
