#include "policy/dispatcher.h"

#include "base/base.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#define FIRST_LINK_BYTES_PER_S 400e6 /* until a move has been timed */
#define LEAST_TIMED_BYTES 1e6
#define MOVE_TIMEOUT_S 60.0
#define FAILED_TASK_PAUSE_S 2.0
#define FAILED_TARGET_PAUSE_S 10.0
#define MEMORY_MARGIN 1.25

/* Enough for one round; the next round follows at once. */
enum { MOST_MOVES_PER_ROUND = 64 };

struct sender {
    LIST_ENTRY(sender) link;
    int host;
    bool has_answered;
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

struct receiver {
    int host;
    int wanted; /* Rtask */
};

/* The receivers for tasks of one policy from hosts of one kind. */
struct receiver_table {
    struct host_kind kind;
    bool is_current;
    double best_rate;
    int count;
    struct receiver rows[MAX_HOSTS];
};

struct dispatcher {
    struct hosts *hosts;
    struct dispatcher_actions actions;
    struct receiver_table receivers[BALANCING_POLICIES];
    LIST_HEAD(, sender) senders;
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
    dispatcher->link_bytes_per_s = FIRST_LINK_BYTES_PER_S;
    return dispatcher;
}

static void clear_senders(struct dispatcher *dispatcher)
{
    for (struct sender *sender = LIST_FIRST(&dispatcher->senders), *next = NULL; sender; sender = next) {
        next = LIST_NEXT(sender, link);
        free(sender);
    }
    LIST_INIT(&dispatcher->senders);
}

static void release_charge(struct dispatcher *dispatcher, struct flight *flight)
{
    struct host *target = &dispatcher->hosts->by_number[flight->move.to];
    target->incoming = fmax(0, target->incoming - flight->charge);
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
    clear_senders(dispatcher);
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

static const struct receiver_table *receivers_for(struct dispatcher *dispatcher, struct host_kind kind,
                                                  enum policy policy, double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    struct receiver_table *table = &dispatcher->receivers[policy];
    if (table->is_current && memcmp(&table->kind, &kind, sizeof kind) == 0)
        return table;
    table->kind = kind;
    table->is_current = true;
    table->best_rate = hosts_best_rate(hosts, kind, policy, now_s);
    table->count = 0;
    for (int number = 1; number < hosts->limit; number++) {
        const struct host *host = &hosts->by_number[number];
        if (!hosts_can_receive(hosts, number, kind, now_s))
            continue;
        double lmin = thresholds_for(&hosts->rule, host->report.power, table->best_rate).lmin;
        int wanted = thresholds_wanted(lmin, host->report.power, host_runnable(host, policy, now_s));
        if (wanted > 0)
            table->rows[table->count++] = (struct receiver){number, wanted};
    }
    return table;
}

/* Lmax for a host that is heavy and has somewhere to send a task; else infinity. */
static double exceeded_lmax(struct dispatcher *dispatcher, const struct host *host, enum policy policy,
                            double now_s)
{
    const struct report *report = &host->report;
    if (report->movable[policy] == 0)
        return INFINITY;
    const struct receiver_table *table = receivers_for(dispatcher, report->kind, policy, now_s);
    double lmax = thresholds_for(&dispatcher->hosts->rule, report->power, table->best_rate).lmax;
    bool heavy = thresholds_spare(lmax, report->power, report->own + report->outside[policy]) > 0;
    return heavy && table->count > 0 ? lmax : INFINITY;
}

static void open_round(struct dispatcher *dispatcher, double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    dispatcher->round++;
    dispatcher->unanswered = 0;
    dispatcher->round_ends_s = now_s + hosts->period_s;
    outdate_receivers(dispatcher);
    for (int number = 1; number < hosts->limit; number++) {
        double lmax[BALANCING_POLICIES];
        bool heavy = false;
        for (int policy = 0; policy < BALANCING_POLICIES && hosts_is_live(hosts, number, now_s); policy++) {
            lmax[policy] = exceeded_lmax(dispatcher, &hosts->by_number[number], policy, now_s);
            heavy |= isfinite(lmax[policy]);
        }
        if (!heavy)
            continue;
        struct sender *sender = allocate(1, sizeof *sender);
        sender->host = number;
        LIST_INSERT_HEAD(&dispatcher->senders, sender, link);
        dispatcher->unanswered++;
        dispatcher->actions.ask(dispatcher->actions.context, number, dispatcher->round, lmax);
    }
}

struct choice {
    struct sender *sender;
    const struct candidate *task;
    struct flight flight;
    double gain_s;
};

static void weigh_candidate(struct dispatcher *dispatcher, struct sender *sender,
                            const struct candidate *task, struct choice *best, double now_s)
{
    const struct hosts *hosts = dispatcher->hosts;
    const struct report *source = &hosts->by_number[sender->host].report;
    const struct receiver_table *table = receivers_for(dispatcher, source->kind, task->policy, now_s);
    int home = host_of_tid(task->tid);
    double outside = source->outside[task->policy];
    struct site from = {source->power, fmax(0, source->own - task->demand) + outside, sender->host == home};
    for (const struct receiver *row = table->rows; row < table->rows + table->count; row++) {
        const struct host *target = &hosts->by_number[row->host];
        if (row->host == sender->host || target->report.free_bytes < task->image_bytes * MEMORY_MARGIN)
            continue;
        /* A task that is waiting there may wake. */
        double dormant = 0.2 * fmin(1, fmax(0, target->report.tasks - target->report.own));
        struct site to = {target->report.power, host_runnable(target, task->policy, now_s),
                          row->host == home};
        struct worth worth = worth_of_move(task, from, to, outside, sender->offer.rises[task->policy],
                                           dispatcher->link_bytes_per_s);
        double gain_s = (worth.benefit_s - worth.cost_s) * (1 - dormant);
        if (gain_s > best->gain_s) {
            struct move move = {task->tid, sender->host, row->host, task->image_bytes, worth};
            *best = (struct choice){sender, task, {.move = move, .from = from, .to = to}, gain_s};
        }
    }
}

static struct choice best_move(struct dispatcher *dispatcher, double now_s)
{
    struct choice best = {0};
    struct sender *sender = NULL;
    outdate_receivers(dispatcher);
    LIST_FOREACH (sender, &dispatcher->senders, link) {
        const struct host *host = &dispatcher->hosts->by_number[sender->host];
        for (int i = 0; i < sender->offer.count; i++) {
            const struct candidate *task = &sender->offer.candidates[i];
            /* A move is made by the task's home. */
            if (sender->offer.spare[task->policy] > 0 && !find_flight(dispatcher, task->tid) &&
                hosts_is_live(dispatcher->hosts, host_of_tid(task->tid), now_s) &&
                isfinite(exceeded_lmax(dispatcher, host, task->policy, now_s)))
                weigh_candidate(dispatcher, sender, task, &best, now_s);
        }
    }
    return best;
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
    dispatcher->actions.order(dispatcher->actions.context, &flight->move);
}

/* Until a task has left, its host still reports it, and would give a second task for the same excess. */
static void set_aside_busy_senders(struct dispatcher *dispatcher)
{
    struct flight *flight = NULL;
    struct sender *sender = NULL;
    LIST_FOREACH (sender, &dispatcher->senders, link) {
        LIST_FOREACH (flight, &dispatcher->flights, link) {
            if (flight->charge > 0 && flight->move.from == sender->host)
                sender->offer.count = 0;
        }
    }
}

static void close_round(struct dispatcher *dispatcher, double now_s)
{
    set_aside_busy_senders(dispatcher);
    for (int moves = 0; moves < MOST_MOVES_PER_ROUND; moves++) {
        struct choice choice = best_move(dispatcher, now_s);
        if (!choice.task)
            break;
        launch(dispatcher, &choice, now_s);
    }
    clear_senders(dispatcher);
}

void dispatcher_review(struct dispatcher *dispatcher, double now_s)
{
    expire_flights(dispatcher, now_s);
    if (!LIST_EMPTY(&dispatcher->senders) && now_s >= dispatcher->round_ends_s)
        close_round(dispatcher, now_s);
    if (LIST_EMPTY(&dispatcher->senders))
        open_round(dispatcher, now_s);
}

void dispatcher_offer(struct dispatcher *dispatcher, int host, int round, const struct offer *offer,
                      double now_s)
{
    struct sender *sender = LIST_FIRST(&dispatcher->senders);
    while (sender && sender->host != host)
        sender = LIST_NEXT(sender, link);
    if (!sender || sender->has_answered || round != dispatcher->round)
        return;
    sender->has_answered = true;
    sender->offer = *offer;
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
