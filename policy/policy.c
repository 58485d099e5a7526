#include "policy/policy.h"

#include <math.h>
#include <stddef.h>

const char *const policy_names[] = {"cjd-hlp", "cjd", "group", "static", NULL};
const char *const protocol_names[] = {"continuous", "published", NULL};

double power_share(struct power power, double runnable)
{
    return fmin(1, power.cpus / fmax(1, runnable));
}

double power_rate(struct power power, double runnable)
{
    return power.speed * power_share(power, runnable);
}

double power_load(struct power power, double runnable)
{
    return runnable / fmax(1, power.cpus);
}

double risk_discount(struct risk risk, bool is_home)
{
    /* Beside an owner a task still gets about half. */
    return fmax(0.01, (1 - risk.busy / 2) * (is_home ? 1 : 1 - risk.off));
}
