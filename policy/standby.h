/* How many hosts should be active (Liu, Yang and Zhao, 2010): an LMS filter forecasts demand, and the slow or
 * the fast rule follows that. Demand and capacity may be in any one unit. */
#ifndef PVMLB_POLICY_STANDBY_H
#define PVMLB_POLICY_STANDBY_H

#include <stdbool.h>

enum pace { PACE_FAST, PACE_SLOW };
extern const char *const pace_names[]; /* ends with NULL */

enum { LMS_ORDER = 4 };

struct standby_rule {
    int pace;        /* enum pace */
    double period_s; /* between decisions */
    double margin;   /* the part of one host that is kept spare: the paper's 1 - eta */
    double caution;  /* so many recent errors of the forecast are added to it */
    double least_hosts;
};

/* All zero at the start. */
struct sizer {
    double changes[LMS_ORDER]; /* of the demand, newest first */
    double weights[LMS_ORDER];
    double demand;
    double square_error;
    bool has_begun;
};

/* To be called once a period. CAPACITY is that of one host. Returns how many should be active. */
int standby_decide(struct sizer *sizer, const struct standby_rule *rule, double demand, double capacity,
                   int active);

#endif
