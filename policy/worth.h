/* What moving a task is expected to save and to cost, in seconds of its run time. */
#ifndef PVMLB_POLICY_WORTH_H
#define PVMLB_POLICY_WORTH_H

#include "policy/policy.h"

/* One end of a move. */
struct site {
    struct power power;
    double others;            /* runnable threads beside the task */
    double ours;              /* those of them that are our tasks' */
    struct progress progress; /* of the tasks that are there before the move */
    double round_trip_s;      /* to the task's home */
    struct risk risk;
    bool is_home;
};

struct prospect {
    const struct candidate *task;
    struct site from;
    struct site to;
    struct rise rise; /* of the source's outside load */
    double link_bytes_per_s;
    bool is_relief; /* so the task's own gain is reason enough */
    bool may_take_turns;
};

struct worth {
    double benefit_s;
    double cost_s;
};

struct worth worth_of_move(const struct prospect *move, const struct costs *costs);

/* How long the work of one CPU second on the source takes at SITE. */
double worth_pace(const struct prospect *move, struct site site, const struct costs *costs);

/* Whether so many calls slow a task that is away by enough to be worth a move. */
bool worth_is_chatty(double calls_per_cpu_s, double round_trip_s, const struct costs *costs);

/* The part of a move that is copying by the two CPUs, slowed by their load; the rest is the network's. */
double worth_copying_s(double image_bytes, struct site from, struct site to, const struct costs *costs);

#endif
