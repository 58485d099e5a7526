/* What moving a task is expected to save and to cost, in seconds of its run time. */
#ifndef PVMLB_POLICY_WORTH_H
#define PVMLB_POLICY_WORTH_H

#include "policy/policy.h"

/* One end of a move. */
struct site {
    struct power power;
    double others; /* runnable threads beside the task */
    bool is_home;
};

struct worth {
    double benefit_s;
    double cost_s;
};

/* OUTSIDE is the part of the source's load that RISE describes. */
struct worth worth_of_move(const struct candidate *task, struct site from, struct site to, double outside,
                           struct rise rise, double link_bytes_per_s);

/* The part of a move that is copying by the two CPUs, slowed by their load; the rest is the network's. */
double worth_copying_s(double image_bytes, struct site from, struct site to);

#endif
