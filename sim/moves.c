#include "sim/world.h"

#include <math.h>

/* Of the test cluster. The policy has figures of its own, which need not be right. */
#define FREEZING_CPU_S 0.004
#define COPY_BYTES_PER_CPU_S 1.7e9

enum { MESSAGES_BETWEEN_HOSTS_PER_MOVE = 4 };

struct journey {
    struct move move;
    struct sim_daemon *orderer;
    happening *ended;
    struct sim_task *task;
    double frozen_s;
};

static void answer(struct sim_daemon *home, const struct journey *journey, enum move_ending ending)
{
    struct move_end end = {journey->move.tid, ending, journey->move.image_bytes, journey->frozen_s};
    daemon_send(home, journey->orderer, journey->ended, &end, sizeof end);
}

static void on_arrival(struct world *world, int subject, const void *parcel)
{
    const struct journey *journey = parcel;
    struct sim_daemon *home = daemon_of(world, subject);
    struct sim_task *task = journey->task;
    int ends[] = {task->host, journey->move.to};
    home->user->daemons[journey->move.to].arriving--;
    if (task->host) {
        for (int i = 0; i < 2; i++)
            machine_catch_up(world, ends[i]);
        LIST_REMOVE(task, link);
        LIST_INSERT_HEAD(&world->hosts[journey->move.to].tasks, task, link);
        task->host = journey->move.to;
        task->is_moving = false;
        task->watch = (struct watch){.demand = 1, .credit_s = journey->move.credit_s};
        for (int i = 0; i < 2; i++) {
            machine_replan(world, ends[i]);
            daemon_tasks_changed(home->user, ends[i]);
        }
        world->outcome.moves++;
    }
    answer(home, journey, task->host ? MOVE_ARRIVED : MOVE_TASK_STAYED);
}

static double cpu_share(const struct sim_host *host, double more_threads)
{
    return power_share(host->group->power, machine_runnable(host) + more_threads);
}

static void on_order(struct world *world, int subject, const void *parcel)
{
    struct journey journey = *(const struct journey *)parcel;
    struct sim_daemon *home = daemon_of(world, subject);
    struct sim_task *task = journey.task =
        world->hosts[home->host].by_serial[journey.move.tid & TID_SERIAL_MASK];
    bool is_cut_off = world->hosts[journey.move.to].is_off;
    if (!task->host || task->is_moving || task->host == journey.move.to || is_cut_off ||
        world->hosts[home->host].is_off) {
        answer(home, &journey, is_cut_off ? MOVE_TARGET_FAILED : MOVE_TASK_STAYED);
        return;
    }
    machine_catch_up(world, task->host);
    task->is_moving = true;
    machine_replan(world, task->host);
    home->user->daemons[journey.move.to].arriving++;
    daemon_tasks_changed(home->user, journey.move.to);
    double bytes = journey.move.image_bytes;
    double share =
        fmin(cpu_share(&world->hosts[task->host], 0), cpu_share(&world->hosts[journey.move.to], 1));
    journey.frozen_s = FREEZING_CPU_S / share +
                       fmax(bytes / COPY_BYTES_PER_CPU_S / share, bytes / world->scenario->link_bytes_per_s) +
                       MESSAGES_BETWEEN_HOSTS_PER_MOVE * world->scenario->delay_s;
    agenda_add(&world->agenda, world->agenda.now_s + journey.frozen_s, on_arrival, subject, &journey,
               sizeof journey);
}

void move_order(struct sim_daemon *orderer, const struct move *move, happening *ended)
{
    struct journey journey = {*move, orderer, .ended = ended};
    orderer->user->world->outcome.messages += 2 + MESSAGES_BETWEEN_HOSTS_PER_MOVE;
    daemon_send(orderer, &orderer->user->daemons[host_of_tid(move->tid)], on_order, &journey, sizeof journey);
}
