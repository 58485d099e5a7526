/* What this host has to offer to this user's processes. */
#ifndef PVMLB_SENSE_HOST_H
#define PVMLB_SENSE_HOST_H

#include "sense/cgroup.h"

#include <sched.h>

struct capacity {
    double cpus; /* the lesser of the quota and the allowed cores */
    cpu_set_t cores;
    struct cpu_quota quota;
};

void host_read_capacity(struct capacity *capacity);

/* Thousands of millions of steps of a small mixed loop per CPU second. Takes under a millisecond. */
double host_measure_speed(void);

double host_free_memory_bytes(void);

#endif
