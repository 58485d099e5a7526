/* The simulated cluster, as the parts of sim/ share it. Hosts are numbered from 1, and tasks from 0. */
#ifndef PVMLB_SIM_WORLD_H
#define PVMLB_SIM_WORLD_H

#include "policy/dispatcher.h"
#include "policy/group.h"
#include "predict/availability.h"
#include "predict/forecaster.h"
#include "sim/agenda.h"
#include "sim/sim.h"

#include <sys/queue.h>

enum { MASTER = 1, TID_SERIAL_MASK = (1 << 18) - 1 };

struct sim_task {
    LIST_ENTRY(sim_task) link;
    int job;
    int tid;
    int host;      /* 0 once it has ended */
    double left_s; /* of its present work, at speed 1; 0 while it waits */
    double cpu_s;
    double sampled_cpu_s;
    struct watch watch;
    bool is_moving;
};

struct sim_host {
    const struct host_group *group;
    LIST_HEAD(, sim_task) tasks;
    double outside;
    bool is_off;
    size_t next_change;
    double cycle_start_s;
    double updated_s;
    double due_s; /* when its next task will finish its work */
    int homed;
    int spawned;
    struct sim_task **by_serial; /* the tasks that were spawned here */
};

/* Each user has a virtual machine of their own, on the same hosts. */
struct sim_user {
    struct world *world;
    struct hosts *cluster;
    struct dispatcher *dispatcher;
    bool review_is_due;
    int stock_cursor;
    struct sim_daemon *daemons; /* by host; NULL if the user has no job, or under the static policy */
};

struct sim_daemon {
    struct sim_user *user;
    int host;
    int subject; /* by which the agenda knows it */
    struct node node;
    struct forecaster *forecaster;
    int model;
    struct group *group;
    struct seer seer;
    size_t horizon_steps;
    bool drains; /* while its owner is busy */
    int homed;
    int arriving;         /* tasks that are moving here */
    double uplink_busy_s; /* until then, earlier messages are still on their way */
    double downlink_busy_s;
};

struct sim_job {
    const struct job_plan *plan;
    struct sim_user *user;
    struct sim_task *tasks;
    int task_count;
    int next_cost;
    int waiting; /* at the barrier */
    int round;
    int running;
};

struct world {
    const struct scenario *scenario;
    const json_t *configuration;
    struct settings settings; /* for every job, with the policy under test */
    struct agenda agenda;
    struct random random;
    int host_count;
    struct sim_host *hosts;
    struct sim_job *jobs;
    int jobs_left;
    struct sim_user users[MOST_USERS];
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

/* daemons.c: each samples its host, and answers for its tasks. */
void daemons_start(struct sim_user *user);
void daemons_end(struct sim_user *user);
struct sim_daemon *daemon_of(struct world *world, int subject);
/* The settings of a host, which is named node1, node2, ... */
struct settings daemon_settings(const struct sim_daemon *daemon);
void daemon_tasks_changed(struct sim_user *user, int host);
void daemon_make_offer(void *daemon, const double lmax[BALANCING_POLICIES], struct offer *offer);
/* Makes HAPPEN happen to TO. As on TCP, a lost message comes late, and holds up those behind it. */
void daemon_send(struct sim_daemon *from, struct sim_daemon *to, happening *happen, const void *parcel,
                 size_t bytes);

/* moves.c: ENDED gets a struct move_end, at the daemon that gave the order. */
void move_order(struct sim_daemon *orderer, const struct move *move, happening *ended);

/* master.c and peers.c: the dispatcher's messages, and a group's. */
void master_start(struct sim_user *user);
void master_report(struct sim_daemon *daemon);
void peers_start(struct sim_user *user);

#endif
