/* What a simulation is about: hosts, their outside load, the network and the jobs. */
#ifndef PVMLB_SIM_SCENARIO_H
#define PVMLB_SIM_SCENARIO_H

#include "base/base.h"
#include "policy/policy.h"
#include "predict/timeline.h"

enum {
    SCENARIO_FORMAT_VERSION = 1,
    MOST_USERS = 16,
    MOST_SIMULATED_TASKS = 1000 * 1000,
    MOST_LOAD_CHANGES = 10 * 1000 * 1000
};

struct load_change {
    double at_s;
    double threads; /* from then on */
    bool is_off;
};

/* Equal hosts with equal outside load. */
struct host_group {
    int count;
    struct power power;
    double wake_s;  /* that a waking process waits while no CPU is idle */
    double threads; /* of outside load, before the first change */
    size_t change_count;
    struct load_change *changes; /* in order */
    double cycle_s;              /* after which the changes repeat; 0 if they do not */
    struct timeline schedule;    /* that the changes come from, if any */
    size_t history_steps;        /* of that, before time 0 */
};

enum job_shape { SHAPE_STATIC, SHAPE_PINNED, SHAPE_FARM, SHAPE_LOCKSTEP, SHAPE_SCATTERED };

struct job_plan {
    int shape; /* enum job_shape */
    int user;  /* from 1 */
    double start_s;
    int cost_count;
    double *costs_s; /* CPU seconds at speed 1, of each task or, in a farm, each piece of work */
    int rounds;
    double image_bytes;
    double calls_per_cpu_s;
};

/* Equal hosts that serve a demand, and go on standby. */
struct service {
    int hosts; /* 0 in a scenario of jobs */
    double capacity;
    double start_s;
    double stay_s; /* if not 0, the demand is the mean number of requests that arrive at random and stay so
                      long */
    double until_s;
    struct host_group demand;
};

struct scenario {
    struct service service;
    int group_count;
    struct host_group *groups;
    int job_count;
    struct job_plan *jobs;
    double delay_s;
    double loss;
    double link_bytes_per_s;
    double warm_up_s; /* for which the daemons have been running at time 0 */
};

/* An error reads "FILE:LINE: cause". Either way, the caller calls scenario_free. */
bool scenario_load(const char *path, struct scenario *scenario, struct error *error);
void scenario_free(struct scenario *scenario);

#endif
