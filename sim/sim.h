/* Runs the real policy/ and predict/ code against a model of a cluster, on a virtual clock. */
#ifndef PVMLB_SIM_SIM_H
#define PVMLB_SIM_SIM_H

#include "config/configuration.h"
#include "sim/scenario.h"

/* A run is given up after so many events, which is minutes of real time. */
#define MOST_EVENTS 200e6

/* Or when one host has started so many at once. pvmd itself dies at about 510. */
enum { MOST_TASKS_PER_HOST = 4096 };

struct outcome {
    bool finished;
    bool is_overcrowded;
    double seconds; /* until the last job has ended */
    double mean_job_s;
    double work_s; /* that the tasks have done: the sum of their costs, if none was lost or doubled */
    long moves;
    long messages; /* that moves and their rounds took */
    long reports;
    double deciding_s; /* real time that the dispatcher spent */
};

struct outcome sim_run(const struct scenario *scenario, const json_t *configuration, enum policy policy,
                       uint64_t seed);

#endif
