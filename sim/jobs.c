#include "policy/place.h"
#include "sim/world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The hosts that are on, or all if none is. Returns how many. */
static int list_hosts(const struct world *world, struct hook_host *choices)
{
    int count = 0;
    for (int takes_any = 0; count == 0; takes_any++)
        for (int number = 1; number <= world->host_count; number++)
            if (takes_any || !world->hosts[number].is_off)
                choices[count++] = (struct hook_host){(uint16_t)number, true};
    return count;
}

/* Stock PVM deals contiguous blocks, from the host after the one that it used last. */
static void deal_blocks(struct sim_user *user, int task_count, int host_count, int32_t *counts)
{
    int used = MIN(task_count, host_count);
    memset(counts, 0, (size_t)host_count * sizeof *counts);
    for (int i = 0; i < used; i++) {
        user->stock_cursor = (user->stock_cursor + 1) % host_count;
        counts[user->stock_cursor] =
            (int32_t)(howmany((long)(i + 1) * task_count, used) - howmany((long)i * task_count, used));
    }
}

static void give_work(struct world *world, struct sim_task *task, double work_s)
{
    machine_catch_up(world, task->host);
    task->left_s = work_s;
    machine_replan(world, task->host);
}

static void spawn(struct world *world, int job_number, int number)
{
    struct sim_job *job = &world->jobs[job_number];
    struct sim_host *host = &world->hosts[number];
    struct sim_task *task = &job->tasks[job->running++];
    /* As in PVM, the numbers of ended tasks come round again. */
    while (host->spawned > TID_SERIAL_MASK && host->by_serial[host->spawned & TID_SERIAL_MASK]->host)
        host->spawned++;
    if (host->spawned <= TID_SERIAL_MASK && (host->spawned & (host->spawned - 1)) == 0)
        host->by_serial =
            must(reallocarray(host->by_serial, 2 * (size_t)host->spawned + 1, sizeof(struct sim_task *)));
    int serial = host->spawned++ & TID_SERIAL_MASK;
    *task = (struct sim_task){
        .job = job_number, .tid = number << TID_HOST_SHIFT | serial, .host = number, .watch.demand = 1};
    host->by_serial[serial] = task;
    world->outcome.is_overcrowded |= ++host->homed > MOST_TASKS_PER_HOST;
    if (job->user->daemons) {
        job->user->daemons[number].homed++;
        job->user->daemons[number].node.report.arrivals++;
    }
    LIST_INSERT_HEAD(&host->tasks, task, link);
    give_work(world, task,
              job->plan->costs_s[job->next_cost++] /
                  (job->plan->shape == SHAPE_LOCKSTEP ? job->plan->rounds : 1));
}

static void place_and_spawn(struct world *world, int job_number)
{
    int task_count = world->jobs[job_number].task_count;
    struct sim_user *user = world->jobs[job_number].user;
    struct hook_host *choices = allocate((size_t)world->host_count, sizeof *choices);
    int32_t *counts = allocate((size_t)world->host_count, sizeof *counts);
    int count = list_hosts(world, choices);
    bool is_scattered = world->jobs[job_number].plan->shape == SHAPE_SCATTERED;
    for (int i = 0; is_scattered && i < task_count; i++)
        counts[random_below(&world->random, (size_t)count)]++;
    bool placed =
        is_scattered ||
        (user->cluster && place_tasks(user->cluster, (struct needs){.policy = world->settings.policy},
                                      task_count, choices, count, counts, world->agenda.now_s));
    int first = placed ? 0 : user->stock_cursor + 1;
    if (!placed)
        deal_blocks(user, task_count, count, counts);
    for (int i = 0; i < count; i++) {
        int index = (first + i) % count;
        for (int left = counts[index]; left > 0 && !world->outcome.is_overcrowded; left--)
            spawn(world, job_number, choices[index].host);
    }
    free(counts);
    free(choices);
}

void job_start(struct world *world, int job_number, const void *parcel)
{
    (void)parcel;
    struct sim_job *job = &world->jobs[job_number];
    job->task_count = job->plan->shape == SHAPE_FARM ? MIN(job->plan->cost_count, world->host_count)
                                                     : job->plan->cost_count;
    job->tasks = allocate((size_t)job->task_count, sizeof *job->tasks);
    for (int i = 0; i < job->task_count && job->plan->shape == SHAPE_PINNED && !world->outcome.is_overcrowded;
         i++)
        spawn(world, job_number, 1 + i % world->host_count);
    if (job->plan->shape != SHAPE_PINNED)
        place_and_spawn(world, job_number);
    for (int i = 0; i < job->running; i++)
        if (i == 0 || job->tasks[i].host != job->tasks[i - 1].host)
            daemon_tasks_changed(job->user, job->tasks[i].host);
}

static void end_task(struct world *world, struct sim_task *task)
{
    struct sim_job *job = &world->jobs[task->job];
    int host = task->host;
    machine_catch_up(world, host);
    LIST_REMOVE(task, link);
    task->host = 0;
    machine_replan(world, host);
    world->hosts[host_of_tid(task->tid)].homed--;
    if (job->user->daemons)
        job->user->daemons[host_of_tid(task->tid)].homed--;
    daemon_tasks_changed(job->user, host);
    if (--job->running > 0)
        return;
    world->jobs_left--;
    world->outcome.seconds = world->agenda.now_s;
    world->outcome.mean_job_s += (world->agenda.now_s - job->plan->start_s) / world->scenario->job_count;
}

static void open_barrier(struct world *world, int job_number, const void *parcel)
{
    (void)parcel;
    struct sim_job *job = &world->jobs[job_number];
    job->waiting = 0;
    job->round++;
    for (int i = 0; i < job->task_count; i++) {
        if (job->round < job->plan->rounds)
            give_work(world, &job->tasks[i], job->plan->costs_s[i] / job->plan->rounds);
        else
            end_task(world, &job->tasks[i]);
    }
}

/* An exchange and a barrier: four messages, each of which must wake the pvmd at every task's home. */
static double barrier_s(const struct world *world, const struct sim_job *job)
{
    double wake_s = 0;
    for (int i = 0; i < job->task_count; i++) {
        const struct sim_host *home = &world->hosts[host_of_tid(job->tasks[i].tid)];
        wake_s = fmax(wake_s, home->outside >= home->group->power.cpus ? home->group->wake_s : 0);
    }
    return 2 * world->scenario->delay_s + 4 * wake_s;
}

void job_work_done(struct world *world, struct sim_task *task)
{
    struct sim_job *job = &world->jobs[task->job];
    if (job->plan->shape == SHAPE_LOCKSTEP) {
        if (++job->waiting == job->task_count)
            agenda_add(&world->agenda, world->agenda.now_s + barrier_s(world, job), open_barrier, task->job,
                       NULL, 0);
    } else if (job->next_cost < job->plan->cost_count) {
        give_work(world, task, job->plan->costs_s[job->next_cost++]);
    } else {
        end_task(world, task);
    }
}
