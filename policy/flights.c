#include "policy/flights.h"

#include "base/base.h"
#include "policy/turns.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_TIMED_BYTES 1e6
#define MOVE_TIMEOUT_S 60.0
#define FAILED_TASK_PAUSE_S 2.0
#define FAILED_TARGET_PAUSE_S 10.0
#define MEMORY_MARGIN 1.25
/* A drain is made whatever it costs, before any other move, and to where the task will run fastest. */
#define DRAIN_BENEFIT_S 1e12

/* A move under way, or one that is not to be followed by another yet. */
struct flight {
    LIST_ENTRY(flight) link;
    int tid;
    struct host *source;
    struct host *target;
    struct prospect prospect;
    double link_correction; /* that the prospect assumed */
    bool is_charged;
    double until_s;
};

static double link_of(const struct flights *flights, const struct host *host)
{
    return host->report.link_bytes_per_s > 0 ? host->report.link_bytes_per_s
                                             : flights->hosts->link_guess_bytes_per_s;
}

/* Without TASK, which is there if IS_SOURCE. Progress is brought up to date from the last report. */
static struct site site_of(const struct host *host, const struct candidate *task, bool is_source,
                           double now_s)
{
    const struct report *report = &host->report;
    double outside = report->outside[task->policy];
    double ours =
        is_source ? fmax(0, report->own - task->demand) : host_runnable(host, task->policy, now_s) - outside;
    struct site site = {report->power,
                        ours + outside,
                        ours,
                        report->progress,

                        .risk = report->risk,
                        .is_home = host->number == host_of_tid(task->tid)};
    double since_s = site.progress.most_s > 0
                         ? (now_s - host->reported_s) * power_share(report->power, report->own + outside)
                         : 0;
    site.progress.least_s += since_s;
    site.progress.most_s += since_s;
    return site;
}

bool flights_weigh(const struct flights *flights, struct choice move, struct choice *best, double now_s)
{
    const struct report *target = &move.target->report;
    double reserve_bytes = move.target->number == host_of_tid(move.task->tid) ? 0 : VISITED_RESERVE_BYTES;
    if (move.target == move.source ||
        target->free_bytes <
            fmax(move.task->image_bytes * MEMORY_MARGIN + reserve_bytes, move.task->required_bytes))
        return false;
    move.prospect.is_relief = move.cause != CAUSE_TURN;
    move.prospect.task = move.task;
    move.prospect.from = site_of(move.source, move.task, true, now_s);
    move.prospect.to = site_of(move.target, move.task, false, now_s);
    /* Each host has timed its way to the master, and the slower of two is what counts. */
    move.prospect.from.round_trip_s = move.prospect.to.round_trip_s =
        fmax(move.source->report.round_trip_s, target->round_trip_s);
    move.prospect.rise = move.offer->rises[move.task->policy];
    move.prospect.link_bytes_per_s =
        fmin(link_of(flights, move.source), link_of(flights, move.target)) * exp(flights->link_correction);
    move.worth = worth_of_move(&move.prospect, &flights->hosts->tuning.costs);
    if (move.cause == CAUSE_DRAIN)
        move.worth.benefit_s =
            move.worth.cost_s +
            DRAIN_BENEFIT_S / worth_pace(&move.prospect, move.prospect.to, &flights->hosts->tuning.costs);
    /* A task that is waiting there may wake. */
    double dormant = 0.2 * fmin(1, fmax(0, target->tasks - target->own));
    move.gain_s = (move.worth.benefit_s - move.worth.cost_s) * (1 - dormant);
    /* The same move is not relabelled as a turn. */
    if (move.gain_s > best->gain_s && (move.task != best->task || move.target != best->target))
        *best = move;
    return true;
}

static void withdraw(struct offer *offer, struct candidate *task)
{
    *task = offer->candidates[--offer->count];
}

struct move flights_launch(struct flights *flights, const struct choice *choice, double now_s)
{
    struct host *source = choice->source;
    struct host *target = choice->target;
    struct candidate task = *choice->task;
    struct flight *flight = allocate(1, sizeof *flight);
    *flight = (struct flight){.tid = task.tid,
                              .source = source,
                              .target = target,
                              .prospect = choice->prospect,
                              .link_correction = flights->link_correction,
                              .is_charged = true,
                              .until_s = now_s + MOVE_TIMEOUT_S + 10 * choice->worth.cost_s};
    LIST_INSERT_HEAD(&flights->list, flight, link);
    withdraw(choice->offer, choice->task);
    choice->offer->spare[task.policy]--;
    source->report.own = fmax(0, source->report.own - task.demand);
    source->leaving++;
    target->incoming++;
    target->report.free_bytes -= fmax(task.image_bytes, task.required_bytes);
    double progress_s = task.progress_s / turns_speed_ratio(source->report.power, target->report.power);
    return (struct move){task.tid,         source->number,          target->number,
                         task.image_bytes, progress_s - task.cpu_s, choice->cause,
                         choice->worth};
}

static void release_charge(struct flight *flight)
{
    flight->target->incoming -= flight->is_charged;
    flight->source->leaving -= flight->is_charged;
    flight->is_charged = false;
}

void flights_expire(struct flights *flights, double now_s)
{
    for (struct flight *flight = LIST_FIRST(&flights->list), *next = NULL; flight; flight = next) {
        next = LIST_NEXT(flight, link);
        if (flight->until_s <= now_s) {
            release_charge(flight);
            LIST_REMOVE(flight, link);
            free(flight);
        }
    }
}

void flights_screen(const struct flights *flights, const struct host *source, struct offer *offer)
{
    const struct flight *flight = NULL;
    LIST_FOREACH (flight, &flights->list, link) {
        for (int i = 0; (flight->source == source || flight->target == source) && i < offer->count; i++)
            if (offer->candidates[i].tid == flight->tid)
                withdraw(offer, &offer->candidates[i]);
    }
}

static void time_link(struct flights *flights, const struct flight *flight, const struct move_end *end)
{
    const struct prospect *prospect = &flight->prospect;
    double copying_s =
        worth_copying_s(end->image_bytes, prospect->from, prospect->to, &flights->hosts->tuning.costs);
    double network_s = fmax(end->frozen_s - copying_s, 0.1 * end->frozen_s);
    /* A small image says little. */
    double trust = 0.5 * end->image_bytes / (end->image_bytes + 16 * LEAST_TIMED_BYTES);
    if (end->image_bytes >= LEAST_TIMED_BYTES && network_s > 0)
        flights->link_correction += trust * (log(end->image_bytes / network_s / prospect->link_bytes_per_s) +
                                             flight->link_correction - flights->link_correction);
}

void flights_end(struct flights *flights, const struct move_end *end, double now_s)
{
    struct flight *flight = LIST_FIRST(&flights->list);
    while (flight && flight->tid != end->tid)
        flight = LIST_NEXT(flight, link);
    if (!flight)
        return;
    release_charge(flight);
    /* Both hosts take a sample or two to see what the move has changed. */
    flight->until_s =
        now_s + (end->ending == MOVE_ARRIVED ? 2 * flights->hosts->tuning.period_s : FAILED_TASK_PAUSE_S);
    if (end->ending == MOVE_ARRIVED)
        time_link(flights, flight, end);
    if (end->ending == MOVE_TARGET_FAILED)
        flight->target->shunned_until_s = now_s + FAILED_TARGET_PAUSE_S;
}
