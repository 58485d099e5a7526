/* One node's side of the group policy, which has no master.
 *
 * A node tells its group how many tasks it wants (Jr) or can spare (Jw), and each keeps both tables. A light
 * node asks the sender of greatest E = Jw / (Cs x round-trip time), and the next if that one gives nothing.
 * The sender moves at most min(Jr, Jw) tasks. A group without any task of this policy is silent. */
#ifndef PVMLB_POLICY_GROUP_H
#define PVMLB_POLICY_GROUP_H

#include "policy/flights.h"
#include "policy/node.h"

struct notice {
    struct report report;
    int wanted;     /* Jr */
    int spare;      /* Jw */
    double traffic; /* Cs: the calls per CPU second of the spare tasks */
};

/* These must not call back into the group. */
struct group_actions {
    /* The peer's caller calls group_hear, and for a REQUEST group_give, whose result comes back to
     * group_given. */
    void (*tell)(void *context, int host, const struct notice *notice, bool is_request);
    /* As a node answers the dispatcher. */
    void (*make_offer)(void *context, const double lmax[BALANCING_POLICIES], struct offer *offer);
    void (*order)(void *context, const struct move *move);
    void *context;
};

struct group;

/* MEMBERS are host numbers, at most MOST_GROUP_HOSTS, and SELF is one of them. NODE stays the caller's. */
struct group *group_create(const struct node *node, int self, const int *members, int count,
                           struct group_actions actions);
void group_destroy(struct group *group);

/* To be called after each sample, change of tasks, notice and answer. */
void group_review(struct group *group, double now_s);
void group_hear(struct group *group, int host, const struct notice *notice, double round_trip_s,
                double now_s);
/* Returns how many tasks are on their way to HOST. */
int group_give(struct group *group, int host, double now_s);
void group_given(struct group *group, int host, int count, double now_s);
void group_move_ended(struct group *group, const struct move_end *end, double now_s);

#endif
