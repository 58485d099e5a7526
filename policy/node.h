/* A node's side of CJD-HLP: when to report, and what to answer when asked for tasks. */
#ifndef PVMLB_POLICY_NODE_H
#define PVMLB_POLICY_NODE_H

#include "policy/policy.h"

enum { RISE_SAMPLES = 12 };

#define HEARTBEAT_S 1.0
#define LEAST_MOVED_DEMAND 0.3

/* What a node knows of one task from watching it. */
struct watch {
    double demand;
    double coupled_until_cpu_s; /* it has waited, perhaps for other tasks, and is not trusted not to before
                                   then */
    double peak_demand;         /* fades slowly */
    int waited;                 /* samples since it last ran */
    int patience;               /* for so many, it is expected to run again, as it did before */
    double credit_s;            /* its progress, less its CPU time */
};

struct node {
    struct tuning tuning;
    struct report report;
    struct report reported;
    double reported_s;
    double recent[BALANCING_POLICIES][RISE_SAMPLES]; /* outside load, newest first */
    double expected[BALANCING_POLICIES];
    double surprise[BALANCING_POLICIES]; /* the recent error of that */
    int samples;
    bool was_light;
};

/* One more sample of a task, in which it used CPU_SHARE of one CPU, making CPU_S in all. It may be RUNNABLE
 * now. */
void watch_task(struct watch *watch, bool runnable, double cpu_share, double cpu_s, double host_cpus,
                int thread_count);

void node_configure(struct node *node, struct tuning tuning, struct threshold_rule rule);
/* To be called once a period, with the outside load: now, as forecast for the next sample, and over the
 * outlook. */
void node_note_sample(struct node *node, double measured, double next, double outlook);

/* Starts the part of the report that is about tasks afresh. Each task that is here is then counted, with
 * POLICY_STATIC unless it may be offered. */
void node_clear_tasks(struct node *node);
void node_count_task(struct node *node, const struct watch *watch, const struct candidate *task,
                     bool is_visitor, bool may_take_turns);

/* True on a real change or a heartbeat, or as published on turning light; and then notes the report as sent.
 */
bool node_should_report(struct node *node, double now_s);
bool report_has_changed(const struct report *now, const struct report *then);

/* Fills in all of an offer but its candidates. LMAX is the dispatcher's, for each policy. */
void node_begin_offer(const struct node *node, const double lmax[BALANCING_POLICIES], struct offer *offer);
/* Keeps the busiest and oldest candidates, if the node has tasks to spare under their policy. */
void offer_add(struct offer *offer, const struct candidate *candidate);

#endif
