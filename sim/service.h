/* Runs the real standby rules against a demand. What the hosts that are up cannot serve is rejected. */
#ifndef PVMLB_SIM_SERVICE_H
#define PVMLB_SIM_SERVICE_H

#include "policy/standby.h"
#include "sim/scenario.h"

struct service_outcome {
    double host_hours;      /* starting included */
    double foresight_hours; /* of just enough hosts at every moment, with no time to start */
    double rejected;        /* the part of all requests */
    double settling_s;      /* the longest that the hosts fell short of the mean demand */
};

struct service_outcome service_run(const struct service *service, const struct standby_rule *rule,
                                   uint64_t seed);

#endif
