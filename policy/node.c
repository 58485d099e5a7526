#include "policy/node.h"

#include "policy/thresholds.h"

#include <math.h>
#include <string.h>

#define REAL_CHANGE_THREADS 0.2
#define DEMAND_SMOOTHING 0.3
#define NEAR_FLOOR_THREADS 0.5

double node_task_demand(double demand, bool runnable, double cpu_share, double host_cpus, int thread_count)
{
    double busy = fmin(thread_count, fmax(runnable, cpu_share / fmin(1, host_cpus)));
    return demand + DEMAND_SMOOTHING * (busy - demand);
}

void node_note_sample(struct node *node)
{
    for (int policy = 0; policy < BALANCING_POLICIES; policy++) {
        double *recent = node->recent[policy];
        memmove(recent + 1, recent, (RISE_SAMPLES - 1) * sizeof *recent);
        recent[0] = node->report.outside[policy];
    }
    node->samples += node->samples < RISE_SAMPLES;
}

static bool has_changed(const struct report *now, const struct report *then)
{
    bool changed = now->tasks != then->tasks || now->arrivals != then->arrivals ||
                   now->power.cpus != then->power.cpus || fabs(now->own - then->own) > REAL_CHANGE_THREADS;
    for (int policy = 0; policy < BALANCING_POLICIES; policy++)
        changed |= now->movable[policy] != then->movable[policy] ||
                   fabs(now->outside[policy] - then->outside[policy]) > REAL_CHANGE_THREADS;
    return changed;
}

bool node_should_report(struct node *node, double now_s)
{
    if (!has_changed(&node->report, &node->reported) && now_s - node->reported_s < HEARTBEAT_S)
        return false;
    node->reported = node->report;
    node->reported_s = now_s;
    return true;
}

static struct rise rise_of(const double *recent, int count, double period_s)
{
    struct rise rise = {recent[0], 0};
    for (int i = 1; i < count; i++)
        rise.floor = fmin(rise.floor, recent[i]);
    int age = 0;
    while (recent[age] > rise.floor + NEAR_FLOOR_THREADS)
        age++;
    /* It began, on average, half a period before it was first seen. */
    rise.age_s = fmax(0, age - 0.5) * period_s;
    return rise;
}

void node_begin_offer(const struct node *node, const double lmax[BALANCING_POLICIES], double period_s,
                      struct offer *offer)
{
    const struct report *report = &node->report;
    *offer = (struct offer){0};
    for (int policy = 0; policy < BALANCING_POLICIES; policy++) {
        offer->spare[policy] =
            thresholds_spare(lmax[policy], report->power, report->own + report->outside[policy]);
        offer->rises[policy] = rise_of(node->recent[policy], node->samples, period_s);
    }
}

static double promise(const struct candidate *candidate)
{
    return candidate->demand * candidate->cpu_s;
}

void offer_add(struct offer *offer, const struct candidate *candidate)
{
    if (offer->spare[candidate->policy] == 0)
        return;
    if (offer->count < MOST_CANDIDATES) {
        offer->candidates[offer->count++] = *candidate;
        return;
    }
    struct candidate *least = offer->candidates;
    for (int i = 1; i < offer->count; i++)
        if (promise(&offer->candidates[i]) < promise(least))
            least = &offer->candidates[i];
    if (promise(candidate) > promise(least))
        *least = *candidate;
}
