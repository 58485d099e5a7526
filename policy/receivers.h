/* The receiver table: the light hosts that could take a task from a host of one kind, best first. */
#ifndef PVMLB_POLICY_RECEIVERS_H
#define PVMLB_POLICY_RECEIVERS_H

#include "policy/hosts.h"

/* As many as one round has moves, so no host that is left out would have been chosen for its speed. */
enum { MOST_RECEIVERS = 64 };

struct receiver {
    int host;    /* its place */
    int wanted;  /* Rtask */
    double rate; /* that one more task would get */
};

/* All zero, it is out of date. */
struct receivers {
    bool is_current;
    struct host_kind kind;
    double best_rate;
    int count; /* some may want no task yet, but turn light as the others fill up */
    int light_count;
    struct receiver rows[MOST_RECEIVERS];
};

/* Looks at every host, unless the table is current and for that kind. */
void receivers_prepare(struct receivers *table, const struct hosts *hosts, struct host_kind kind,
                       enum policy policy, double now_s);
/* After hosts in the table have been charged. Looks only at those. */
void receivers_refresh(struct receivers *table, const struct hosts *hosts, enum policy policy, double now_s);

/* The thresholds in force for any host, and its Rtask. */
struct thresholds receivers_thresholds(const struct receivers *table, const struct host *host);
int receivers_wanted(const struct receivers *table, const struct hosts *hosts, int host, enum policy policy,
                     double now_s);

#endif
