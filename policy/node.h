/* A node's side of CJD-HLP: when to report, and what to answer when asked for tasks. */
#ifndef PVMLB_POLICY_NODE_H
#define PVMLB_POLICY_NODE_H

#include "policy/policy.h"

enum { RISE_SAMPLES = 12 };

#define HEARTBEAT_S 1.0
#define LEAST_MOVED_DEMAND 0.3

struct node {
    struct report report;
    struct report reported;
    double reported_s;
    double recent[BALANCING_POLICIES][RISE_SAMPLES]; /* outside load, newest first */
    int samples;
};

/* A task's DEMAND after one more sample, in which it used CPU_SHARE of one CPU and may be RUNNABLE now. */
double node_task_demand(double demand, bool runnable, double cpu_share, double host_cpus, int thread_count);

/* To be called once a period, after REPORT's outside load has been set. */
void node_note_sample(struct node *node);

/* True on a real change or a heartbeat, and then notes the report as sent. */
bool node_should_report(struct node *node, double now_s);

/* Fills in all of an offer but its candidates. LMAX is the dispatcher's, for each policy. */
void node_begin_offer(const struct node *node, const double lmax[BALANCING_POLICIES], double period_s,
                      struct offer *offer);
/* Keeps the busiest and oldest candidates, if the node has tasks to spare under their policy. */
void offer_add(struct offer *offer, const struct candidate *candidate);

#endif
