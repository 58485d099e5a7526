#include "policy/standby.h"

#include <math.h>
#include <string.h>

#define LMS_STEP 0.02
#define ERROR_SAMPLES 30.0
#define MOST_HOSTS 1e6

const char *const pace_names[] = {"fast", "slow", NULL};

static double next_change(const struct sizer *sizer)
{
    double change = 0;
    for (int i = 0; i < LMS_ORDER; i++)
        change += sizer->weights[i] * sizer->changes[i];
    return change;
}

/* The filter works on changes, so that it starts from "the same again"; and its step is normalised, so that
 * it does not depend on the unit. */
static void learn(struct sizer *sizer, double demand)
{
    double change = sizer->has_begun ? demand - sizer->demand : 0;
    double error = change - next_change(sizer);
    double energy = error * error + 1e-12;
    for (int i = 0; i < LMS_ORDER; i++)
        energy += sizer->changes[i] * sizer->changes[i];
    for (int i = 0; i < LMS_ORDER; i++)
        sizer->weights[i] += LMS_STEP * error * sizer->changes[i] / energy;
    sizer->square_error += (error * error - sizer->square_error) / ERROR_SAMPLES;
    memmove(sizer->changes + 1, sizer->changes, (LMS_ORDER - 1) * sizeof *sizer->changes);
    sizer->changes[0] = change;
    sizer->demand = demand;
    sizer->has_begun = true;
}

int standby_decide(struct sizer *sizer, const struct standby_rule *rule, double demand, double capacity,
                   int active)
{
    learn(sizer, demand);
    double forecast = fmax(0, demand + next_change(sizer)) + rule->caution * sqrt(sizer->square_error);
    /* The fewest hosts at which the rules would add none. Neither goes below that. */
    double needed = fmin(MOST_HOSTS, floor(forecast / capacity + rule->margin) + 1);
    double wanted = active;
    if (needed > active)
        wanted = rule->pace == PACE_FAST ? needed : active + 1;
    else if (forecast < (active - 1) * capacity)
        wanted = fmax(
            needed,
            active - (rule->pace == PACE_FAST ? ceil((active - 1) * capacity / fmax(forecast, 1e-9)) : 1));
    return (int)fmax(wanted, rule->least_hosts);
}
