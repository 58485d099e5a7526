#include "policy/node.h"

#include "policy/thresholds.h"
#include "policy/worth.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define REAL_CHANGE_THREADS 0.2
#define DEMAND_SMOOTHING 0.3
#define NEAR_FLOOR_THREADS 0.5
#define COUPLED_DEMAND 0.8
/* After a wait, a task must do this many times the work that it had done before. */
#define COUPLED_MEMORY 10
/* Turns gain little, so they cannot pay for this many times fewer calls than would bring a task home. */
#define CHATTY_FOR_TURNS 4
#define FORESEEABLE_ERROR 0.4 /* in threads per CPU */
#define PEAK_MEMORY 0.99
#define LEAST_WORKER_CPU_S 0.1

enum { LEAST_PATIENCE_SAMPLES = 4 };

void watch_task(struct watch *watch, bool runnable, double cpu_share, double cpu_s, double host_cpus,
                int thread_count)
{
    double busy = fmin(thread_count, fmax(runnable, cpu_share / fmin(1, host_cpus)));
    bool falls = busy < watch->demand;
    watch->demand += DEMAND_SMOOTHING * (busy - watch->demand);
    if (falls && watch->demand < COUPLED_DEMAND)
        watch->coupled_until_cpu_s = COUPLED_MEMORY * cpu_s;
    watch->peak_demand = fmax(watch->demand, PEAK_MEMORY * watch->peak_demand);
    /* A task that waits for the first time may well have finished. */
    if (cpu_s >= watch->coupled_until_cpu_s || cpu_s < LEAST_WORKER_CPU_S)
        watch->patience = 0;
    else if (!falls && busy > 0)
        watch->patience = MAX(watch->patience, 2 * watch->waited + LEAST_PATIENCE_SAMPLES);
    watch->waited = busy > 0 ? 0 : MIN(watch->waited + 1, 1 << 20);
}

void node_configure(struct node *node, struct tuning tuning, struct threshold_rule rule)
{
    node->tuning = tuning;
    node->report.rule = rule;
    node->report.heartbeat_s = tuning.protocol == PROTOCOL_PUBLISHED ? 0 : fmax(HEARTBEAT_S, tuning.period_s);
    node->reported_s = -INFINITY;
}

void node_note_sample(struct node *node, double measured, double next, double outlook)
{
    for (int policy = 0; policy < BALANCING_POLICIES; policy++) {
        double *recent = node->recent[policy];
        memmove(recent + 1, recent, (RISE_SAMPLES - 1) * sizeof *recent);
        recent[0] = node->report.outside[policy] = policy == POLICY_CJD ? measured : outlook;
        if (node->samples > 0)
            node->surprise[policy] +=
                (fabs(measured - node->expected[policy]) - node->surprise[policy]) / RISE_SAMPLES;
        node->expected[policy] = policy == POLICY_CJD ? measured : next;
        node->report.is_foreseeable[policy] =
            power_load(node->report.power, node->surprise[policy]) < FORESEEABLE_ERROR;
    }
    node->samples += node->samples < RISE_SAMPLES;
}

void node_clear_tasks(struct node *node)
{
    struct report *report = &node->report;
    report->own = report->paused = report->away_calls_per_cpu_s = report->tasks = report->homed = 0;
    report->has_waiters = false;
    memset(report->movable, 0, sizeof report->movable);
    report->progress = (struct progress){.takes_turns = true};
}

void node_count_task(struct node *node, const struct watch *watch, const struct candidate *task,
                     bool is_visitor, bool may_take_turns)
{
    struct report *report = &node->report;
    struct progress *progress = &report->progress;
    bool is_paused = watch->waited < watch->patience;
    report->own += watch->demand;
    report->paused += is_paused ? watch->peak_demand - watch->demand : 0;
    report->has_waiters |= is_paused;
    progress->takes_turns &= !is_paused;
    if (watch->demand < LEAST_MOVED_DEMAND && !report->is_drained)
        return;
    if (task->policy != POLICY_STATIC) {
        report->movable[task->policy]++;
        report->away_calls_per_cpu_s =
            fmax(report->away_calls_per_cpu_s, is_visitor ? task->calls_per_cpu_s : 0);
    }
    double progress_s = fmax(1e-6, task->progress_s);
    progress->takes_turns &=
        may_take_turns && (int)task->policy < DISPATCHED_POLICIES &&
        task->cpu_s >= watch->coupled_until_cpu_s &&
        !worth_is_chatty(task->calls_per_cpu_s * CHATTY_FOR_TURNS, report->round_trip_s, &node->tuning.costs);
    progress->least_s = progress->most_s > 0 ? fmin(progress->least_s, progress_s) : progress_s;
    progress->most_s = fmax(progress->most_s, progress_s);
}

bool report_has_changed(const struct report *now, const struct report *then)
{
    bool changed = now->tasks != then->tasks || now->is_drained != then->is_drained ||
                   now->arrivals != then->arrivals || now->power.cpus != then->power.cpus ||
                   now->progress.takes_turns != then->progress.takes_turns ||
                   fabs(now->own - then->own) > REAL_CHANGE_THREADS ||
                   fabs(now->paused - then->paused) > REAL_CHANGE_THREADS;
    for (int policy = 0; policy < BALANCING_POLICIES; policy++)
        changed |= now->movable[policy] != then->movable[policy] ||
                   fabs(now->outside[policy] - then->outside[policy]) > REAL_CHANGE_THREADS;
    return changed;
}

static bool has_turned_light(struct node *node)
{
    const struct report *report = &node->report;
    bool was_light = node->was_light;
    node->was_light = thresholds_wanted(report->rule.lmin, report->power,
                                        report->own + report->outside[POLICY_CJD_HLP]) > 0;
    return node->was_light && !was_light;
}

bool node_should_report(struct node *node, double now_s)
{
    bool is_due =
        node->tuning.protocol == PROTOCOL_PUBLISHED && !node->report.is_drained && !node->reported.is_drained
            ? has_turned_light(node) || isinf(node->reported_s)
            : report_has_changed(&node->report, &node->reported) || now_s - node->reported_s >= HEARTBEAT_S;
    if (!is_due)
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

void node_begin_offer(const struct node *node, const double lmax[BALANCING_POLICIES], struct offer *offer)
{
    const struct report *report = &node->report;
    *offer = (struct offer){0};
    for (int policy = 0; policy < BALANCING_POLICIES; policy++) {
        offer->spare[policy] =
            thresholds_spare(lmax[policy], report->power, report->own + report->outside[policy]);
        offer->spare[policy] = report->is_drained ? report->movable[policy] : offer->spare[policy];
        offer->rises[policy] = rise_of(node->recent[policy], node->samples, node->tuning.period_s);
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
