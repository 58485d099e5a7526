/* The limits that control groups, version 1 or 2, put on this process. */
#ifndef PVMLB_SENSE_CGROUP_H
#define PVMLB_SENSE_CGROUP_H

#include <limits.h>
#include <stdbool.h>

struct cpu_quota {
    double cpus;          /* INFINITY without a quota */
    char group[PATH_MAX]; /* the group that sets it, as /proc/PID/cgroup names it */
};

/* PROC is where procfs is mounted. The tightest quota of the group and its ancestors counts. */
void cgroup_cpu_quota(const char *proc, struct cpu_quota *quota);
bool cgroup_shares_quota(const char *proc, int pid, const struct cpu_quota *quota);

/* Bytes that the group may still take, counting its file cache as free. INFINITY without a limit. */
double cgroup_free_memory(const char *proc);

#endif
