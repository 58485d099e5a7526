/* What hosts and the dispatcher tell one another. Nothing in policy/ does I/O or reads a clock. */
#ifndef PVMLB_POLICY_POLICY_H
#define PVMLB_POLICY_POLICY_H

#include "migrate/host_kind.h"

/* The first two balance, on forecast and on measured load. Each job has its own. */
enum policy { POLICY_CJD_HLP, POLICY_CJD, POLICY_STATIC };
enum { BALANCING_POLICIES = POLICY_STATIC };
extern const char *const policy_names[]; /* ends with NULL */

struct power {
    double cpus;
    double speed; /* of one whole CPU, in any unit that all hosts share */
};

/* The speed that each of RUNNABLE threads gets. */
double power_rate(struct power power, double runnable);
/* The part of a CPU that each of them gets. */
double power_share(struct power power, double runnable);
/* Runnable threads per CPU. A fraction of a CPU is one slow CPU. */
double power_load(struct power power, double runnable);

struct report {
    struct power power;
    struct host_kind kind;
    double free_bytes;
    double own;                         /* runnable threads of our tasks, which need no forecast */
    double outside[BALANCING_POLICIES]; /* of everything else: forecast, and measured */
    int tasks;                          /* spawned ones that are here, running or not */
    int homed;                          /* tasks that this host's pvmd looks after */
    int movable[BALANCING_POLICIES];
    int arrivals; /* of newly spawned tasks, ever */
};

struct candidate {
    int tid;
    enum policy policy;
    double demand; /* the part of the time that it is runnable */
    double cpu_s;
    double image_bytes;
    double calls_per_cpu_s; /* of the kind that go to the deputy */
};

/* How new the outside load is. */
struct rise {
    double floor; /* its lowest of late */
    double age_s; /* since it was last near that */
};

enum { MOST_CANDIDATES = 32 };

/* A heavy host's answer. */
struct offer {
    int spare[BALANCING_POLICIES]; /* Wtask */
    struct rise rises[BALANCING_POLICIES];
    int count;
    struct candidate candidates[MOST_CANDIDATES];
};

#endif
