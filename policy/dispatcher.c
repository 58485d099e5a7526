#include "policy/dispatcher.h"

#include "base/base.h"
#include "policy/node.h"
#include "policy/receivers.h"

#include <math.h>
#include <stdlib.h>
#include <sys/queue.h>

#define FIRST_LINK_BYTES_PER_S 400e6 /* until a move has been timed */
#define LEAST_TIMED_BYTES 1e6
#define MOVE_TIMEOUT_S 60.0
#define FAILED_TASK_PAUSE_S 2.0
#define FAILED_TARGET_PAUSE_S 10.0
#define MEMORY_MARGIN 1.25

/* So that a round's messages and work do not grow with the cluster. The next round follows at once. */
enum { MOST_SENDERS = 16, RECEIVERS_PER_CANDIDATE = 4 };
/* Reviews look at every host, so in a large cluster they keep this far apart for each. */
#define REVIEW_GAP_S_PER_HOST 5e-6

struct sender {
    int host;
    double urgency;
    double lmax[BALANCING_POLICIES];
    bool has_answered;
    bool has_given;
    struct offer offer;
};

/* A move under way, or one that failed and is not to be tried again yet. */
struct flight {
    LIST_ENTRY(flight) link;
    struct move move;
    struct site from;
    struct site to;
    double charge;
    double until_s;
};

struct dispatcher {
    struct hosts *hosts;
    struct dispatcher_actions actions;
    struct receivers receivers[BALANCING_POLICIES];
    struct sender senders[MOST_SENDERS]; /* the most urgent first */
    int sender_count;
    double next_review_s;
    LIST_HEAD(, flight) flights;
    int round;
    int unanswered;
    double round_ends_s;
    double link_bytes_per_s;
};

struct dispatcher *dispatcher_create(struct hosts *hosts, struct dispatcher_actions actions)
{
    struct dispatcher *dispatcher = allocate(1, sizeof *dispatcher);
    dispatcher->hosts = hosts;
    dispatcher->actions = actions;
    dispatcher->next_review_s = -INFINITY;
    dispatcher->link_bytes_per_s = FIRST_LINK_BYTES_PER_S;
    return dispatcher;
}

static void release_charge(struct dispatcher *dispatcher, struct flight *flight)
{
    struct host *target = &dispatcher->hosts->by_number[flight->move.to];
    target->incoming = fmax(0, target->incoming - flight->charge);
    dispatcher->hosts->by_number[flight->move.from].leaving -= flight->charge > 0;
    flight->charge = 0;
}

static void expire_flights(struct dispatcher *dispatcher, double now_s)
{
    for (struct flight *flight = LIST_FIRST(&dispatcher->flights), *next = NULL; flight; flight = next) {
        next = LIST_NEXT(flight, link);
        if (flight->until_s <= now_s) {
            release_charge(dispatcher, flight);
            LIST_REMOVE(flight, link);
            free(flight);
        }
    }
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    expire_flights(dispatcher, INFINITY);
    free(dispatcher);
}

static struct flight *find_flight(const struct dispatcher *dispatcher, int tid)
{
    struct flight *flight = LIST_FIRST(&dispatcher->flights);
    while (flight && flight->move.tid != tid)
        flight = LIST_NEXT(flight, link);
    return flight;
}

static void outdate_receivers(struct dispatcher *dispatcher)
{
    for (int policy = 0; policy < BALANCING_POLICIES; policy++)
        dispatcher->receivers[policy].is_current = false;
}

static struct receivers *receivers_for(struct dispatcher *dispatcher, struct host_kind kind,
                                       enum policy policy, double now_s)
{
    receivers_prepare(&dispatcher->receivers[policy], dispatcher->hosts, kind, policy, now_s);
    return &dispatcher->receivers[policy];
}

/* Lmax for a host that is heavy and has somewhere to send a task; else infinity. */
static double exceeded_lmax(struct dispatcher *dispatcher, const struct host *host, enum policy policy,
                            double now_s)
{
    const struct report *report = &host->report;
    if (report->movable[policy] == 0)
        return INFINITY;
    const struct receivers *table = receivers_for(dispatcher, report->kind, policy, now_s);
    double lmax = thresholds_for(&dispatcher->hosts->rule, report->power, table->best_rate).lmax;
    bool heavy = thresholds_spare(lmax, report->power, report->own + report->outside[policy]) > 0;
    return heavy && table->light_count > 0 ? lmax : INFINITY;
}

/* The slower its tasks run the sooner a host is asked, but one that has just had nothing to give waits. */
static void consider_sender(struct dispatcher *dispatcher, int number, double now_s)
{
    const struct host *host = &dispatcher->hosts->by_number[number];
    double lmax[BALANCING_POLICIES];
    double slowest = INFINITY;
    for (int policy = 0; policy < BALANCING_POLICIES; policy++) {
        lmax[policy] = exceeded_lmax(dispatcher, host, policy, now_s);
        if (isfinite(lmax[policy]))
            slowest = fmin(slowest, power_rate(host->report.power, host_runnable(host, policy, now_s)));
    }
    bool rested = now_s - host->asked_in_vain_s > HEARTBEAT_S;
    double urgency = rested ? 1 / slowest : now_s - host->asked_in_vain_s - HEARTBEAT_S;
    int at = dispatcher->sender_count;
    if (isinf(slowest) || (at == MOST_SENDERS && urgency <= dispatcher->senders[--at].urgency))
        return;
    dispatcher->sender_count = at + 1;
    for (; at > 0 && dispatcher->senders[at - 1].urgency < urgency; at--)
        dispatcher->senders[at] = dispatcher->senders[at - 1];
    dispatcher->senders[at] = (struct sender){.host = number, .urgency = urgency, .lmax = {lmax[0], lmax[1]}};
}

static void open_round(struct dispatcher *dispatcher, double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    dispatcher->round++;
    dispatcher->round_ends_s = now_s + hosts->period_s;
    outdate_receivers(dispatcher);
    /* Until a task has left, its host still reports it, and would give a second task for the same excess. */
    for (int number = 1; number < hosts->limit; number++)
        if (hosts_is_live(hosts, number, now_s) && hosts->by_number[number].leaving == 0)
            consider_sender(dispatcher, number, now_s);
    dispatcher->unanswered = dispatcher->sender_count;
    for (const struct sender *sender = dispatcher->senders;
         sender < dispatcher->senders + dispatcher->sender_count; sender++)
        dispatcher->actions.ask(dispatcher->actions.context, sender->host, dispatcher->round, sender->lmax);
}

struct choice {
    struct sender *sender;
    struct candidate *task;
    struct flight flight;
    double gain_s;
};

/* False if the task would not fit there. */
static bool weigh_move(struct dispatcher *dispatcher, struct sender *sender, struct candidate *task,
                       int to_host, struct choice *best, double now_s)
{
    const struct report *source = &dispatcher->hosts->by_number[sender->host].report;
    const struct host *target = &dispatcher->hosts->by_number[to_host];
    if (to_host == sender->host || target->report.free_bytes < task->image_bytes * MEMORY_MARGIN)
        return false;
    int home = host_of_tid(task->tid);
    double outside = source->outside[task->policy];
    struct site from = {source->power, fmax(0, source->own - task->demand) + outside, sender->host == home};
    struct site to = {target->report.power, host_runnable(target, task->policy, now_s), to_host == home};
    struct worth worth = worth_of_move(task, from, to, outside, sender->offer.rises[task->policy],
                                       dispatcher->link_bytes_per_s);
    /* A task that is waiting there may wake. */
    double dormant = 0.2 * fmin(1, fmax(0, target->report.tasks - target->report.own));
    double gain_s = (worth.benefit_s - worth.cost_s) * (1 - dormant);
    if (gain_s > best->gain_s) {
        struct move move = {task->tid, sender->host, to_host, task->image_bytes, worth};
        *best = (struct choice){sender, task, {.move = move, .from = from, .to = to}, gain_s};
    }
    return true;
}

/* The best few receivers, and the task's home, where it would need no deputy. */
static void weigh_candidate(struct dispatcher *dispatcher, struct sender *sender, struct candidate *task,
                            struct choice *best, double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    const struct receivers *table =
        receivers_for(dispatcher, hosts->by_number[sender->host].report.kind, task->policy, now_s);
    if (receivers_wanted(table, hosts, host_of_tid(task->tid), task->policy, now_s) > 0)
        weigh_move(dispatcher, sender, task, host_of_tid(task->tid), best, now_s);
    for (int i = 0, weighed = 0; i < table->count && weighed < RECEIVERS_PER_CANDIDATE; i++)
        weighed += table->rows[i].wanted > 0 &&
                   weigh_move(dispatcher, sender, task, table->rows[i].host, best, now_s);
}

static struct choice best_move(struct dispatcher *dispatcher, double now_s)
{
    struct choice best = {0};
    for (struct sender *sender = dispatcher->senders; sender < dispatcher->senders + dispatcher->sender_count;
         sender++) {
        bool heavy[BALANCING_POLICIES];
        for (int policy = 0; policy < BALANCING_POLICIES; policy++)
            heavy[policy] = sender->offer.spare[policy] > 0 &&
                            isfinite(exceeded_lmax(dispatcher, &dispatcher->hosts->by_number[sender->host],
                                                   policy, now_s));
        for (int i = 0; i < sender->offer.count; i++) {
            struct candidate *task = &sender->offer.candidates[i];
            /* A move is made by the task's home. */
            if (heavy[task->policy] && hosts_is_live(dispatcher->hosts, host_of_tid(task->tid), now_s))
                weigh_candidate(dispatcher, sender, task, &best, now_s);
        }
    }
    return best;
}

static void withdraw(struct offer *offer, struct candidate *task)
{
    *task = offer->candidates[--offer->count];
}

static void launch(struct dispatcher *dispatcher, const struct choice *choice, double now_s)
{
    struct flight *flight = allocate(1, sizeof *flight);
    *flight = choice->flight;
    flight->charge = 1;
    flight->until_s = now_s + MOVE_TIMEOUT_S + 10 * flight->move.worth.cost_s;
    LIST_INSERT_HEAD(&dispatcher->flights, flight, link);

    struct report *source = &dispatcher->hosts->by_number[flight->move.from].report;
    struct host *target = &dispatcher->hosts->by_number[flight->move.to];
    choice->sender->offer.spare[choice->task->policy]--;
    source->own = fmax(0, source->own - choice->task->demand);
    target->incoming += flight->charge;
    target->report.free_bytes -= flight->move.image_bytes;
    dispatcher->hosts->by_number[flight->move.from].leaving++;
    choice->sender->has_given = true;
    withdraw(&choice->sender->offer, choice->task);
    for (int policy = 0; policy < BALANCING_POLICIES; policy++)
        receivers_refresh(&dispatcher->receivers[policy], dispatcher->hosts, policy, now_s);
    dispatcher->actions.order(dispatcher->actions.context, &flight->move);
}

static void close_round(struct dispatcher *dispatcher, double now_s)
{
    outdate_receivers(dispatcher);
    for (int moves = 0; moves < MOST_RECEIVERS; moves++) {
        struct choice choice = best_move(dispatcher, now_s);
        if (!choice.task)
            break;
        launch(dispatcher, &choice, now_s);
    }
    for (int i = 0; i < dispatcher->sender_count; i++)
        if (!dispatcher->senders[i].has_given)
            dispatcher->hosts->by_number[dispatcher->senders[i].host].asked_in_vain_s = now_s;
    dispatcher->sender_count = 0;
}

void dispatcher_review(struct dispatcher *dispatcher, double now_s)
{
    if (now_s < dispatcher->next_review_s)
        return;
    dispatcher->next_review_s = now_s + REVIEW_GAP_S_PER_HOST * dispatcher->hosts->limit;
    expire_flights(dispatcher, now_s);
    if (dispatcher->sender_count > 0 && now_s >= dispatcher->round_ends_s)
        close_round(dispatcher, now_s);
    if (dispatcher->sender_count == 0)
        open_round(dispatcher, now_s);
}

void dispatcher_offer(struct dispatcher *dispatcher, int host, int round, const struct offer *offer,
                      double now_s)
{
    struct sender *sender = dispatcher->senders;
    struct sender *end = sender + dispatcher->sender_count;
    while (sender < end && sender->host != host)
        sender++;
    if (sender == end || sender->has_answered || round != dispatcher->round)
        return;
    sender->has_answered = true;
    sender->offer = *offer;
    struct flight *flight = NULL;
    LIST_FOREACH (flight, &dispatcher->flights, link) {
        for (int i = 0; (flight->move.from == host || flight->move.to == host) && i < sender->offer.count;
             i++)
            if (sender->offer.candidates[i].tid == flight->move.tid)
                withdraw(&sender->offer, &sender->offer.candidates[i]);
    }
    if (--dispatcher->unanswered == 0)
        close_round(dispatcher, now_s);
}

static void time_link(struct dispatcher *dispatcher, const struct flight *flight, double image_bytes,
                      double frozen_s)
{
    double network_s =
        fmax(frozen_s - worth_copying_s(image_bytes, flight->from, flight->to), 0.1 * frozen_s);
    if (image_bytes >= LEAST_TIMED_BYTES && network_s > 0) {
        /* A small image says little. */
        double trust = 0.5 * image_bytes / (image_bytes + 16 * LEAST_TIMED_BYTES);
        dispatcher->link_bytes_per_s *= pow(image_bytes / network_s / dispatcher->link_bytes_per_s, trust);
    }
}

void dispatcher_move_ended(struct dispatcher *dispatcher, int tid, enum move_ending ending,
                           double image_bytes, double frozen_s, double now_s)
{
    struct flight *flight = find_flight(dispatcher, tid);
    if (!flight)
        return;
    release_charge(dispatcher, flight);
    /* Both hosts take a sample or two to see what the move has changed. */
    flight->until_s =
        now_s + (ending == MOVE_ARRIVED ? 2 * dispatcher->hosts->period_s : FAILED_TASK_PAUSE_S);
    if (ending == MOVE_ARRIVED)
        time_link(dispatcher, flight, image_bytes, frozen_s);
    if (ending == MOVE_TARGET_FAILED)
        dispatcher->hosts->by_number[flight->move.to].shunned_until_s = now_s + FAILED_TARGET_PAUSE_S;
}
