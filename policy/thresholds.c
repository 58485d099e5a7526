#include "policy/thresholds.h"

#include <math.h>

const char *const host_state_names[] = {"light", "moderate", "heavy"};

struct thresholds thresholds_for(const struct threshold_rule *rule, struct power power, double best_rate)
{
    if (!rule->adaptive || best_rate <= 0)
        return (struct thresholds){rule->lmin, rule->lmax};
    /* Even a task with a CPU to itself would be better off elsewhere. */
    if (power.cpus > 1 && power.speed * rule->lmax < best_rate)
        return (struct thresholds){0, 0};
    double par = power.speed * power.cpus / best_rate;
    double lmax = power_load(power, par * rule->lmax);
    return (struct thresholds){fmin(lmax, fmax(0, power_load(power, par - 1 + rule->lmin))), lmax};
}

enum host_state thresholds_classify(struct thresholds thresholds, struct power power, double runnable)
{
    if (thresholds_spare(thresholds.lmax, power, runnable) > 0)
        return HOST_HEAVY;
    return thresholds_wanted(thresholds.lmin, power, runnable) > 0 ? HOST_LIGHT : HOST_MODERATE;
}

static int whole_tasks(double threads)
{
    return (int)ceil(fmin(fmax(0, threads), 1e6));
}

int thresholds_wanted(double lmin, struct power power, double runnable)
{
    return whole_tasks(lmin * fmax(1, power.cpus) - runnable);
}

int thresholds_spare(double lmax, struct power power, double runnable)
{
    return whole_tasks(runnable - lmax * fmax(1, power.cpus));
}
