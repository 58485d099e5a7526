/* What hosts and the dispatcher tell one another. Nothing in policy/ does I/O or reads a clock. */
#ifndef PVMLB_POLICY_POLICY_H
#define PVMLB_POLICY_POLICY_H

#include "migrate/host_kind.h"

/* Each job has its own. The dispatcher runs the first two, and `cjd` alone goes by measured load. */
enum policy { POLICY_CJD_HLP, POLICY_CJD, POLICY_GROUP, POLICY_STATIC };
enum { DISPATCHED_POLICIES = POLICY_GROUP, BALANCING_POLICIES = POLICY_STATIC };
extern const char *const policy_names[]; /* ends with NULL */

/* As published, a node reports only when it turns light, the master then asks every host, and PVM places. */
enum protocol { PROTOCOL_CONTINUOUS, PROTOCOL_PUBLISHED };
extern const char *const protocol_names[];

enum { MOST_GROUP_HOSTS = 64 };

/* Visitors must leave this free. It is more than a task can touch between two of its ticks. */
#define VISITED_RESERVE_BYTES 32e6

struct costs {
    double setup_cpu_s;    /* of any move */
    double gigabyte_cpu_s; /* to copy */
    double call_s;         /* that goes to the deputy, besides the network's round trip */
    double least_speed_up; /* a smaller one is within the error of the figures */
    double persistence;    /* load that has lasted for a time is trusted to last this many times as long */
};

struct tuning {
    int protocol; /* enum protocol */
    double period_s;
    double outlook_s; /* over which the forecast is averaged */
    struct costs costs;
};

/* In runnable threads per CPU. If ADAPTIVE, for a cluster of equal hosts that has an idle CPU. */
struct threshold_rule {
    double lmin;
    double lmax;
    bool adaptive;
};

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

/* How far a host's running tasks have got, in seconds of one of its CPUs. */
struct progress {
    bool takes_turns; /* none of them waits for others, or is barred from it */
    double least_s;
    double most_s;
};

/* The parts of the coming time for which, by its history, the host's owner will have it, or it will be off.
 */
struct risk {
    double busy;
    double off;
};

/* The part of its speed that a task can count on there. Its home must stay on, wherever it runs. */
double risk_discount(struct risk risk, bool is_home);

struct report {
    struct power power;
    struct host_kind kind;
    struct threshold_rule rule;
    double heartbeat_s; /* by when the next report is due; 0 if none is */
    double free_bytes;
    double link_bytes_per_s; /* 0 until it has been measured */
    double round_trip_s;
    double paused; /* threads of our tasks that are waiting, but are soon to run again */
    bool has_waiters;
    double away_calls_per_cpu_s;        /* of its chattiest visitor */
    double own;                         /* runnable threads of our tasks, which need no forecast */
    double outside[BALANCING_POLICIES]; /* of everything else, as each policy takes it */
    int tasks;                          /* spawned ones that are here, running or not */
    int homed;                          /* tasks that this host's pvmd looks after */
    int movable[BALANCING_POLICIES];
    int arrivals; /* of newly spawned tasks, ever */
    struct progress progress;
    struct risk risk;
    bool is_drained; /* it takes no task, and those that it calls movable are to leave */
    bool is_foreseeable[BALANCING_POLICIES]; /* the outside load has lately been about as expected */
};

struct candidate {
    int tid;
    enum policy policy;
    double demand; /* the part of the time that it is runnable */
    double cpu_s;
    double progress_s; /* as in struct progress */
    double image_bytes;
    double calls_per_cpu_s; /* of the kind that go to the deputy */
    double required_bytes;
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
