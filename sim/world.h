/* The simulated cluster, as the parts of sim/ share it. Hosts are numbered from 1, and tasks from 0. */
#ifndef PVMLB_SIM_WORLD_H
#define PVMLB_SIM_WORLD_H

#include "policy/dispatcher.h"
#include "policy/node.h"
#include "predict/forecaster.h"
#include "sim/agenda.h"
#include "sim/sim.h"

#include <sys/queue.h>

struct sim_task {
    LIST_ENTRY(sim_task) link;
    int job;
    int tid;
    int host;      /* 0 once it has ended */
    double left_s; /* of its present work, at speed 1; 0 while it waits */
    double cpu_s;
    double sampled_cpu_s;
    double demand;
    bool is_moving;
};

struct sim_host {
    const struct host_group *group;
    LIST_HEAD(, sim_task) tasks;
    double outside;
    size_t next_change;
    double cycle_start_s;
    double updated_s;
    double due_s; /* when its next task will finish its work */
    struct node node;
    struct forecaster *forecaster;
    int homed;
    int spawned;
    struct sim_task **by_serial; /* the tasks that were spawned here */
    double uplink_busy_s;        /* until then, earlier messages are still on their way */
    double downlink_busy_s;
};

struct sim_job {
    const struct job_plan *plan;
    struct sim_task *tasks;
    int task_count;
    int next_cost;
    int waiting; /* at the barrier */
    int round;
    int running;
};

struct world {
    const struct scenario *scenario;
    const struct settings *settings;
    struct agenda agenda;
    struct random random;
    int host_count;
    struct sim_host *hosts;
    struct sim_job *jobs;
    int jobs_left;
    int stock_cursor;
    struct hosts *cluster;
    struct dispatcher *dispatcher;
    bool review_is_due;
    struct outcome outcome;
};

/* machines.c: hosts that share their CPUs fairly. Any change to a host stands between these two. */
void machine_catch_up(struct world *world, int host);
void machine_replan(struct world *world, int host);
double machine_runnable(const struct sim_host *host);
void machine_start(struct world *world, int host);

/* jobs.c */
happening job_start;
void job_work_done(struct world *world, struct sim_task *task);

/* daemons.c */
void daemons_start(struct world *world);
void daemon_tasks_changed(struct world *world, int host);

#endif
