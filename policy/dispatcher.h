/* The master's side of CJD-HLP.
 *
 * A report from a light host is its request for tasks, and it stays in the receiver table for as long as
 * it stays light. While there are receivers, the heavy hosts are asked what they can spare. Their answers,
 * collected for at most one period, make the sender table. The move of greatest benefit - cost is ordered,
 * both hosts are charged, and so on until none is worth making. */
#ifndef PVMLB_POLICY_DISPATCHER_H
#define PVMLB_POLICY_DISPATCHER_H

#include "policy/hosts.h"
#include "policy/worth.h"

struct move {
    int tid;
    int from;
    int to;
    double image_bytes;
    struct worth worth;
};

enum move_ending { MOVE_ARRIVED, MOVE_TASK_STAYED, MOVE_TARGET_FAILED };

/* These must not call back into the dispatcher. */
struct dispatcher_actions {
    void (*ask)(void *context, int host, int round, const double lmax[BALANCING_POLICIES]);
    void (*order)(void *context, const struct move *move);
    void *context;
};

struct dispatcher;

/* HOSTS stays the caller's, who records reports in it. */
struct dispatcher *dispatcher_create(struct hosts *hosts, struct dispatcher_actions actions);
void dispatcher_destroy(struct dispatcher *dispatcher);

/* To be called after each report, and at least once a period. */
void dispatcher_review(struct dispatcher *dispatcher, double now_s);
void dispatcher_offer(struct dispatcher *dispatcher, int host, int round, const struct offer *offer,
                      double now_s);
/* FROZEN_S is how long an arrived task was on its way. */
void dispatcher_move_ended(struct dispatcher *dispatcher, int tid, enum move_ending ending,
                           double image_bytes, double frozen_s, double now_s);

#endif
