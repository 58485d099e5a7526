/* Lmin and Lmax, in runnable threads per CPU. */
#ifndef PVMLB_POLICY_THRESHOLDS_H
#define PVMLB_POLICY_THRESHOLDS_H

#include "policy/policy.h"

struct thresholds {
    double lmin;
    double lmax;
};

enum host_state { HOST_LIGHT, HOST_MODERATE, HOST_HEAVY };
extern const char *const host_state_names[];

/* BEST_RATE is the most that one more task would get on any host. Adaptive thresholds lie around the load
 * at which this host gives that rate, so the least busy hosts are light however busy the cluster is. */
struct thresholds thresholds_for(const struct threshold_rule *rule, struct power power, double best_rate);

enum host_state thresholds_classify(struct thresholds thresholds, struct power power, double runnable);
/* Rtask: how many tasks a host can take before it is no longer light. */
int thresholds_wanted(double lmin, struct power power, double runnable);
/* Wtask: how many a host must give to be no longer heavy. */
int thresholds_spare(double lmax, struct power power, double runnable);

#endif
