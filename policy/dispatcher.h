/* The master's side of CJD-HLP.
 *
 * A report from a light host is its request for tasks, and it stays in the receiver table for as long as
 * it stays light. While there are receivers, the heavy hosts are asked what they can spare. Their answers,
 * collected for at most one period, make the sender table. The move of greatest benefit - cost is ordered,
 * both hosts are charged, and so on until none is worth making. A host whose tasks seem due for a turn is
 * asked too. */
#ifndef PVMLB_POLICY_DISPATCHER_H
#define PVMLB_POLICY_DISPATCHER_H

#include "policy/flights.h"

/* These must not call back into the dispatcher. */
struct dispatcher_actions {
    void (*ask)(void *context, int host, int round, const double lmax[BALANCING_POLICIES]);
    void (*order)(void *context, const struct move *move);
    void *context;
};

struct dispatcher;

/* HOSTS stays the caller's. */
struct dispatcher *dispatcher_create(struct hosts *hosts, struct dispatcher_actions actions);
void dispatcher_destroy(struct dispatcher *dispatcher);

/* A report that the host has sent of its own accord. */
void dispatcher_report(struct dispatcher *dispatcher, int host, const struct report *report, double now_s);
/* To be called after each report, and at least once a period. */
void dispatcher_review(struct dispatcher *dispatcher, double now_s);
/* The caller has recorded the report that came with it. */
void dispatcher_offer(struct dispatcher *dispatcher, int host, int round, const struct offer *offer,
                      double now_s);
void dispatcher_move_ended(struct dispatcher *dispatcher, const struct move_end *end, double now_s);

/* For weighing a move as it would. */
const struct flights *dispatcher_flights(const struct dispatcher *dispatcher);

#endif
