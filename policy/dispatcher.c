#include "policy/dispatcher.h"

#include "base/base.h"
#include "policy/node.h"
#include "policy/receivers.h"
#include "predict/random.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* So that a round's messages and work do not grow with the cluster. The next round follows at once. */
enum { MOST_SENDERS = 16, RECEIVERS_PER_CANDIDATE = 4, TURN_SOURCES = 32, TURN_PARTNERS = 16 };
/* Reviews look at every host, so in a large cluster they keep this far apart for each. */
#define REVIEW_GAP_S_PER_HOST 5e-6

struct sender {
    struct host *host;
    struct host *partner; /* with which it may take a turn */
    double urgency;
    double lmax[BALANCING_POLICIES];
    bool has_answered;
    bool has_given;
    struct offer offer;
};

struct dispatcher {
    struct hosts *hosts;
    struct dispatcher_actions actions;
    struct receivers receivers[DISPATCHED_POLICIES];
    struct flights flights;
    struct sender *senders; /* the most urgent first */
    int sender_count;
    int sender_room;
    double next_review_s;
    int round;
    int unanswered;
    double round_ends_s;
    int turn_cursor;
    struct random random;
};

struct dispatcher *dispatcher_create(struct hosts *hosts, struct dispatcher_actions actions)
{
    struct dispatcher *dispatcher = allocate(1, sizeof *dispatcher);
    dispatcher->hosts = dispatcher->flights.hosts = hosts;
    dispatcher->actions = actions;
    dispatcher->next_review_s = -INFINITY;
    return dispatcher;
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    flights_expire(&dispatcher->flights, INFINITY);
    free(dispatcher->senders);
    free(dispatcher);
}

static bool is_as_published(const struct dispatcher *dispatcher)
{
    return dispatcher->hosts->tuning.protocol == PROTOCOL_PUBLISHED;
}

static void outdate_receivers(struct dispatcher *dispatcher)
{
    for (int policy = 0; policy < DISPATCHED_POLICIES; policy++)
        dispatcher->receivers[policy].is_current = false;
}

static struct receivers *receivers_for(struct dispatcher *dispatcher, const struct host *source,
                                       enum policy policy, double now_s)
{
    receivers_prepare(&dispatcher->receivers[policy], dispatcher->hosts, source->report.kind, policy, now_s);
    return &dispatcher->receivers[policy];
}

/* Lmax for a host that is heavy and has somewhere to send a task; else infinity. */
static double exceeded_lmax(struct dispatcher *dispatcher, const struct host *host, enum policy policy,
                            double now_s)
{
    const struct report *report = &host->report;
    if (report->movable[policy] == 0)
        return INFINITY;
    const struct receivers *table = receivers_for(dispatcher, host, policy, now_s);
    if (report->is_drained)
        return 0;
    double lmax = receivers_thresholds(table, host).lmax;
    bool heavy = thresholds_spare(lmax, report->power, report->own + report->outside[policy]) > 0;
    return heavy && table->light_count > 0 ? lmax : INFINITY;
}

/* Fixed thresholds are obeyed. A turn gains too little to be made on a guess, and a host's report says
 * nothing of the tasks that are on their way. */
static bool is_ready_for_turn(const struct host *host, enum policy policy)
{
    return host->report.rule.adaptive && host->report.progress.takes_turns &&
           host->report.is_foreseeable[policy] && host->incoming == 0 && host->leaving == 0;
}

/* Going by reports alone, the best host to take the source's leading or trailing task for a turn; or NULL. */
static struct host *find_partner(struct dispatcher *dispatcher, struct host *source, enum policy policy,
                                 double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    const struct report *report = &source->report;
    if (!is_ready_for_turn(source, policy))
        return NULL;
    struct offer offer = {0};
    struct choice best = {0};
    offer.rises[policy].floor = report->outside[policy];
    double since_s =
        (now_s - source->reported_s) * power_share(report->power, report->own + report->outside[policy]);
    for (int i = 0; i < MIN(TURN_PARTNERS, hosts->limit - 1); i++) {
        size_t others = (size_t)hosts->limit - 1;
        struct host *target =
            &hosts->at[1 + (others > TURN_PARTNERS ? random_below(&dispatcher->random, others) : (size_t)i)];
        /* The tasks that others wait for never wait themselves, so they pass for independent. */
        if (target->report.has_waiters)
            return NULL;
        for (int leads = 0;
             leads < 2 && is_ready_for_turn(target, policy) && host_can_receive(target, report->kind, now_s);
             leads++) {
            struct candidate task = {
                .policy = policy,
                .demand = 1,
                .image_bytes = source->offered_bytes,
                .progress_s = since_s + (leads ? report->progress.most_s : report->progress.least_s)};
            flights_weigh(
                &dispatcher->flights,
                (struct choice){source, target, &offer, &task, CAUSE_TURN, .prospect.may_take_turns = true},
                &best, now_s);
        }
    }
    return best.target;
}

static bool is_hampered(const struct dispatcher *dispatcher, const struct host *host, double calls_per_cpu_s)
{
    return worth_is_chatty(calls_per_cpu_s, host->report.round_trip_s, &dispatcher->hosts->tuning.costs);
}

/* The slower its tasks run the sooner a host is asked, but one that has just had nothing to give waits. */
static void consider_sender(struct dispatcher *dispatcher, struct host *host, bool for_turn, double now_s)
{
    double lmax[BALANCING_POLICIES] = {INFINITY, INFINITY, INFINITY};
    double slowest = INFINITY;
    struct host *partner = NULL;
    bool rested = now_s - host->asked_in_vain_s > HEARTBEAT_S;
    bool may_recall = rested && is_hampered(dispatcher, host, host->report.away_calls_per_cpu_s);
    for_turn = for_turn && now_s - host->asked_in_vain_s >= dispatcher->hosts->tuning.period_s;
    for (int policy = 0; policy < DISPATCHED_POLICIES; policy++) {
        lmax[policy] = exceeded_lmax(dispatcher, host, policy, now_s);
        if (host->report.movable[policy] > 0 &&
            (may_recall ||
             (for_turn && !partner && (partner = find_partner(dispatcher, host, policy, now_s)))))
            lmax[policy] = 0;
        if (isfinite(lmax[policy]))
            slowest = fmin(slowest, power_rate(host->report.power, host_runnable(host, policy, now_s)));
    }
    double urgency = rested ? 1 / slowest : now_s - host->asked_in_vain_s - HEARTBEAT_S;
    int at = dispatcher->sender_count;
    if (isinf(slowest) || (at == MOST_SENDERS && urgency <= dispatcher->senders[--at].urgency))
        return;
    dispatcher->sender_count = at + 1;
    for (; at > 0 && dispatcher->senders[at - 1].urgency < urgency; at--)
        dispatcher->senders[at] = dispatcher->senders[at - 1];
    dispatcher->senders[at] = (struct sender){host, partner, urgency, .lmax = {lmax[0], lmax[1], lmax[2]}};
}

/* Until a task has left, its host still reports it, and would give a second task for the same excess. */
static bool may_be_asked(const struct host *host, double now_s)
{
    return host_is_live(host, now_s) && host->leaving == 0;
}

static void choose_senders(struct dispatcher *dispatcher, double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    dispatcher->turn_cursor = (dispatcher->turn_cursor + TURN_SOURCES) % MAX(hosts->limit, 1);
    for (int number = 1; number < hosts->limit; number++)
        if (may_be_asked(&hosts->at[number], now_s))
            consider_sender(dispatcher, &hosts->at[number],
                            (number + dispatcher->turn_cursor) % hosts->limit < TURN_SOURCES, now_s);
}

static void choose_all_on_request(struct dispatcher *dispatcher, double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    bool is_requested = false;
    for (int number = 1; number < hosts->limit; number++)
        is_requested |= hosts->at[number].is_requesting;
    for (struct host *host = hosts->at + 1; is_requested && host < hosts->at + hosts->limit; host++)
        if (may_be_asked(host, now_s))
            dispatcher->senders[dispatcher->sender_count++] = (struct sender){host, .lmax = {0, 0, INFINITY}};
}

static void open_round(struct dispatcher *dispatcher, double now_s)
{
    int room = is_as_published(dispatcher) ? dispatcher->hosts->limit + 1 : MOST_SENDERS;
    if (room > dispatcher->sender_room)
        dispatcher->senders = must(reallocarray(dispatcher->senders, (size_t)(dispatcher->sender_room = room),
                                                sizeof(struct sender)));
    dispatcher->round++;
    dispatcher->round_ends_s = now_s + dispatcher->hosts->tuning.period_s;
    outdate_receivers(dispatcher);
    (is_as_published(dispatcher) ? choose_all_on_request : choose_senders)(dispatcher, now_s);
    dispatcher->unanswered = dispatcher->sender_count;
    for (int i = 0; i < dispatcher->sender_count; i++)
        dispatcher->actions.ask(dispatcher->actions.context, dispatcher->senders[i].host->number,
                                dispatcher->round, dispatcher->senders[i].lmax);
}

/* The best few receivers, and the task's home, where it would need no deputy. */
static void weigh_relief(struct dispatcher *dispatcher, struct choice move, struct choice *best, double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    const struct receivers *table = receivers_for(dispatcher, move.source, move.task->policy, now_s);
    int home = host_of_tid(move.task->tid);
    move.cause = CAUSE_RELIEF;
    for (int i = -1, weighed = 0; i < table->count && weighed < RECEIVERS_PER_CANDIDATE; i++) {
        move.target = &hosts->at[i < 0 ? home : table->rows[i].host];
        move.prospect.may_take_turns = move.source->report.rule.adaptive && move.target->report.rule.adaptive;
        int wanted =
            i < 0 ? receivers_wanted(table, hosts, home, move.task->policy, now_s) : table->rows[i].wanted;
        weighed += wanted > 0 && flights_weigh(&dispatcher->flights, move, best, now_s) && i >= 0;
    }
}

/* Any host will do. False if none can take the task. */
static bool weigh_evacuation(struct dispatcher *dispatcher, struct choice move, struct choice *best,
                             double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    bool fits = false;
    move.cause = CAUSE_DRAIN;
    for (move.target = hosts->at + 1; move.target < hosts->at + hosts->limit; move.target++)
        fits |= host_can_receive(move.target, move.source->report.kind, now_s) &&
                flights_weigh(&dispatcher->flights, move, best, now_s);
    return fits;
}

static void weigh_sender(struct dispatcher *dispatcher, struct sender *sender, struct choice *best,
                         double now_s)
{
    bool heavy[BALANCING_POLICIES] = {false};
    for (int policy = 0; policy < DISPATCHED_POLICIES; policy++)
        heavy[policy] = sender->offer.spare[policy] > 0 &&
                        isfinite(exceeded_lmax(dispatcher, sender->host, policy, now_s));
    for (int i = 0; i < sender->offer.count; i++) {
        struct choice move = {sender->host,   sender->partner,
                              &sender->offer, &sender->offer.candidates[i],
                              CAUSE_TURN,     .prospect.may_take_turns = true};
        /* A move is made by the task's home. */
        struct host *home = &dispatcher->hosts->at[host_of_tid(move.task->tid)];
        if (!host_is_live(home, now_s))
            continue;
        if (sender->host->report.is_drained) {
            if (weigh_evacuation(dispatcher, move, best, now_s))
                return;
            continue;
        }
        if (is_hampered(dispatcher, sender->host, move.task->calls_per_cpu_s) &&
            host_can_receive(home, sender->host->report.kind, now_s))
            flights_weigh(&dispatcher->flights,
                          (struct choice){move.source, home, move.offer, move.task, .cause = CAUSE_RECALL},
                          best, now_s);
        if (heavy[move.task->policy])
            weigh_relief(dispatcher, move, best, now_s);
        if (sender->partner && is_ready_for_turn(sender->host, move.task->policy) &&
            is_ready_for_turn(sender->partner, move.task->policy))
            flights_weigh(&dispatcher->flights, move, best, now_s);
    }
}

/* False if no move is worth making. */
static bool order_best_move(struct dispatcher *dispatcher, double now_s)
{
    struct choice best = {0};
    for (int i = 0; i < dispatcher->sender_count; i++)
        weigh_sender(dispatcher, &dispatcher->senders[i], &best, now_s);
    if (!best.task)
        return false;
    for (int i = 0; i < dispatcher->sender_count; i++)
        dispatcher->senders[i].has_given |= dispatcher->senders[i].host == best.source;
    struct move move = flights_launch(&dispatcher->flights, &best, now_s);
    for (int policy = 0; policy < DISPATCHED_POLICIES; policy++)
        receivers_refresh(&dispatcher->receivers[policy], dispatcher->hosts, policy, now_s);
    dispatcher->actions.order(dispatcher->actions.context, &move);
    return true;
}

static void close_round(struct dispatcher *dispatcher, double now_s)
{
    outdate_receivers(dispatcher);
    for (int moves = 0; moves < MOST_RECEIVERS && order_best_move(dispatcher, now_s); moves++)
        ;
    for (int i = 0; i < dispatcher->sender_count; i++) {
        dispatcher->senders[i].host->is_requesting = false;
        if (!dispatcher->senders[i].has_given)
            dispatcher->senders[i].host->asked_in_vain_s = now_s;
    }
    dispatcher->sender_count = 0;
}

void dispatcher_report(struct dispatcher *dispatcher, int host, const struct report *report, double now_s)
{
    hosts_report(dispatcher->hosts, host, report, now_s);
    dispatcher->hosts->at[host].is_requesting = is_as_published(dispatcher);
}

void dispatcher_review(struct dispatcher *dispatcher, double now_s)
{
    if (now_s < dispatcher->next_review_s)
        return;
    dispatcher->next_review_s = now_s + REVIEW_GAP_S_PER_HOST * dispatcher->hosts->limit;
    flights_expire(&dispatcher->flights, now_s);
    if (dispatcher->sender_count > 0 && now_s >= dispatcher->round_ends_s)
        close_round(dispatcher, now_s);
    if (dispatcher->sender_count == 0)
        open_round(dispatcher, now_s);
}

void dispatcher_offer(struct dispatcher *dispatcher, int host, int round, const struct offer *offer,
                      double now_s)
{
    int at = 0;
    while (at < dispatcher->sender_count && dispatcher->senders[at].host->number != host)
        at++;
    if (at == dispatcher->sender_count || dispatcher->senders[at].has_answered || round != dispatcher->round)
        return;
    struct sender *sender = &dispatcher->senders[at];
    sender->has_answered = true;
    sender->offer = *offer;
    for (int i = 0; i < offer->count; i++)
        sender->host->offered_bytes =
            fmin(offer->candidates[i].image_bytes, i > 0 ? sender->host->offered_bytes : INFINITY);
    flights_screen(&dispatcher->flights, sender->host, &sender->offer);
    if (--dispatcher->unanswered == 0)
        close_round(dispatcher, now_s);
}

void dispatcher_move_ended(struct dispatcher *dispatcher, const struct move_end *end, double now_s)
{
    flights_end(&dispatcher->flights, end, now_s);
}

const struct flights *dispatcher_flights(const struct dispatcher *dispatcher)
{
    return &dispatcher->flights;
}
