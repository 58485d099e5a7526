#include "sim/service.h"

#include "predict/random.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* Time goes in steps of one second. */
struct run {
    const struct service *service;
    struct random random;
    size_t next_change;
    double cycle_start_s;
    double mean;     /* of the demand, now */
    double served;   /* requests that are staying */
    double refused;  /* and those that would be, had they been let in */
    double *ready_s; /* when each active host is up, earliest first */
    int active;
    int up;
    double requests;
    double rejected;
};

static double draw_poisson(struct random *random, double mean)
{
    double uniform = 1 - random_between(random, 0, 1);
    if (mean > 30)
        return fmax(
            0, round(mean + sqrt(-2 * mean * log(uniform)) * cos(2 * M_PI * random_between(random, 0, 1))));
    int count = 0;
    for (; uniform > exp(-mean); count++)
        uniform *= 1 - random_between(random, 0, 1);
    return count;
}

static void follow_changes(struct run *run, double now_s)
{
    const struct host_group *demand = &run->service->demand;
    while (run->next_change < demand->change_count &&
           run->cycle_start_s + demand->changes[run->next_change].at_s <= now_s) {
        run->mean = demand->changes[run->next_change++].threads;
        if (run->next_change == demand->change_count && demand->cycle_s > 0) {
            run->next_change = 0;
            run->cycle_start_s += demand->cycle_s;
        }
    }
}

/* Returns the demand. */
static double serve(struct run *run)
{
    double stay_s = run->service->stay_s;
    double room = run->up * run->service->capacity;
    double arrivals = stay_s > 0 ? draw_poisson(&run->random, run->mean / stay_s) : run->mean;
    run->served = stay_s > 0 ? fmax(0, run->served - draw_poisson(&run->random, run->served / stay_s)) : 0;
    run->refused = stay_s > 0 ? fmax(0, run->refused - draw_poisson(&run->random, run->refused / stay_s)) : 0;
    double admitted = fmin(arrivals, fmax(0, room - run->served));
    run->served += admitted;
    run->refused += arrivals - admitted;
    run->requests += arrivals;
    run->rejected += arrivals - admitted;
    return run->served + run->refused;
}

/* Hosts that are still starting go first, and none goes that is serving. */
static void resize(struct run *run, int wanted, double now_s)
{
    wanted = MIN(run->service->hosts, MAX(wanted, (int)ceil(run->served / run->service->capacity - 1e-9)));
    for (; run->active < wanted; run->active++)
        run->ready_s[run->active] = now_s + run->service->start_s;
    run->active = wanted;
    run->up = MIN(run->up, wanted);
}

struct service_outcome service_run(const struct service *service, const struct standby_rule *rule,
                                   uint64_t seed)
{
    struct run run = {service,
                      {seed},
                      .mean = service->demand.threads,
                      .ready_s = allocate((size_t)service->hosts, sizeof(double))};
    struct service_outcome outcome = {0};
    struct sizer sizer = {0};
    double peak = 0;
    double decided_s = -INFINITY;
    double short_s = 0;
    follow_changes(&run, 0);
    run.served = round(run.mean);
    resize(&run, 1 + (int)fmin(service->hosts, run.mean / service->capacity), -INFINITY);
    for (long second = 0; (double)second < service->until_s; second++) {
        double now_s = (double)second;
        follow_changes(&run, now_s);
        while (run.up < run.active && run.ready_s[run.up] <= now_s)
            run.up++;
        double demand = serve(&run);
        peak = fmax(peak, demand);
        if (now_s - decided_s >= rule->period_s) {
            resize(&run, standby_decide(&sizer, rule, peak, service->capacity, run.active), now_s);
            decided_s = now_s;
            peak = 0;
        }
        short_s = run.up * service->capacity < run.mean ? short_s + 1 : 0;
        outcome.settling_s = fmax(outcome.settling_s, short_s);
        outcome.host_hours += run.active / 3600.0;
        outcome.foresight_hours += fmin(service->hosts, fmax(1, ceil(demand / service->capacity))) / 3600;
    }
    outcome.rejected = run.requests > 0 ? run.rejected / run.requests : 0;
    free(run.ready_s);
    return outcome;
}
