#include "policy/group.h"

#include "base/base.h"
#include "policy/receivers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define ANSWER_PATIENCE_S 1.0
#define LEAST_ROUND_TRIP_S 1e-5

struct peer {
    int wanted;
    int spare;
    double traffic;
    double round_trip_s;
};

struct group {
    const struct node *node;
    struct group_actions actions;
    struct hosts *hosts;
    struct receivers receivers;
    struct flights flights;
    int self; /* its place */
    struct notice told;
    double told_s;
    int asked;            /* the place of the sender whose answer is awaited */
    double quiet_until_s; /* it asks for nothing before then */
    struct peer peers[];  /* by place */
};

struct group *group_create(const struct node *node, int self, const int *members, int count,
                           struct group_actions actions)
{
    struct group *group = allocate(1, sizeof *group + (size_t)(count + 1) * sizeof *group->peers);
    *group = (struct group){node, actions, hosts_create(count, node->tuning), .told_s = -INFINITY,
                            .quiet_until_s = -INFINITY};
    group->flights.hosts = group->hosts;
    group->hosts->limit = count + 1;
    for (int place = 1; place <= count; place++) {
        group->hosts->at[place].number = members[place - 1];
        group->self = members[place - 1] == self ? place : group->self;
    }
    return group;
}

void group_destroy(struct group *group)
{
    if (!group)
        return;
    flights_expire(&group->flights, INFINITY);
    hosts_destroy(group->hosts);
    free(group);
}

/* 0 for a host that is not in the group. */
static int place_of(const struct group *group, int number)
{
    int place = group->hosts->limit - 1;
    while (place > 0 && group->hosts->at[place].number != number)
        place--;
    return place;
}

static void record(struct group *group, int place, struct report report, double now_s)
{
    report.heartbeat_s = fmax(report.heartbeat_s, HEARTBEAT_S);
    hosts_report(group->hosts, place, &report, now_s);
}

static bool has_work(const struct group *group, double now_s)
{
    for (const struct host *host = group->hosts->at + 1; host < group->hosts->at + group->hosts->limit;
         host++)
        if (host_is_live(host, now_s) && host->report.movable[POLICY_GROUP] > 0)
            return true;
    return false;
}

/* What this node wants and, in OFFER, what it can spare. */
static struct notice take_stock(struct group *group, struct offer *offer, double now_s)
{
    struct host *self = &group->hosts->at[group->self];
    struct notice notice = {.report = group->node->report};
    group->hosts->tuning = group->node->tuning;
    group->hosts->tuning.protocol = PROTOCOL_CONTINUOUS;
    record(group, group->self, notice.report, now_s);
    *offer = (struct offer){0};
    if (!has_work(group, now_s) || notice.report.is_drained)
        return notice;
    group->receivers.is_current = false;
    receivers_prepare(&group->receivers, group->hosts, notice.report.kind, POLICY_GROUP, now_s);
    notice.wanted = receivers_wanted(&group->receivers, group->hosts, group->self, POLICY_GROUP, now_s);
    double lmax = receivers_thresholds(&group->receivers, self).lmax;
    if (self->leaving > 0 || notice.report.movable[POLICY_GROUP] == 0 || group->receivers.light_count == 0 ||
        thresholds_spare(lmax, notice.report.power, host_runnable(self, POLICY_GROUP, now_s)) == 0)
        return notice;
    group->actions.make_offer(group->actions.context, (double[]){INFINITY, INFINITY, lmax}, offer);
    flights_screen(&group->flights, self, offer);
    notice.spare = MIN(offer->spare[POLICY_GROUP], offer->count);
    for (int i = 0; i < offer->count; i++)
        notice.traffic += offer->candidates[i].calls_per_cpu_s * notice.spare / offer->count;
    return notice;
}

static bool is_of_interest(const struct notice *notice)
{
    return notice->wanted > 0 || notice->report.movable[POLICY_GROUP] > 0;
}

/* A notice that is of no interest withdraws the one before it. */
static void announce(struct group *group, const struct notice *notice, double now_s)
{
    const struct notice *told = &group->told;
    bool is_news = notice->wanted != told->wanted || notice->spare != told->spare ||
                   report_has_changed(&notice->report, &told->report) || now_s - group->told_s >= HEARTBEAT_S;
    if (!is_news || (!is_of_interest(notice) && !is_of_interest(told)))
        return;
    group->told = *notice;
    group->told_s = now_s;
    for (int place = 1; place < group->hosts->limit; place++)
        if (place != group->self)
            group->actions.tell(group->actions.context, group->hosts->at[place].number, notice, false);
}

/* 0 if there is none. */
static int best_sender(const struct group *group, double now_s)
{
    int best = 0;
    double best_merit = 0;
    for (int place = 1; place < group->hosts->limit; place++) {
        const struct host *host = &group->hosts->at[place];
        const struct peer *peer = &group->peers[place];
        /* One call a second stands in for none. */
        double merit = peer->spare / (fmax(1, peer->traffic) * fmax(LEAST_ROUND_TRIP_S, peer->round_trip_s));
        if (merit > best_merit && host_is_live(host, now_s) &&
            now_s - host->asked_in_vain_s >= group->hosts->tuning.period_s) {
            best = place;
            best_merit = merit;
        }
    }
    return best;
}

void group_review(struct group *group, double now_s)
{
    struct offer offer;
    flights_expire(&group->flights, now_s);
    struct notice notice = take_stock(group, &offer, now_s);
    announce(group, &notice, now_s);
    if (now_s < group->quiet_until_s)
        return;
    if (group->asked)
        group->hosts->at[group->asked].asked_in_vain_s = now_s;
    group->asked = notice.wanted > 0 ? best_sender(group, now_s) : 0;
    if (group->asked) {
        group->quiet_until_s = now_s + ANSWER_PATIENCE_S;
        group->actions.tell(group->actions.context, group->hosts->at[group->asked].number, &notice, true);
    }
}

void group_hear(struct group *group, int host, const struct notice *notice, double round_trip_s, double now_s)
{
    int place = place_of(group, host);
    if (!place || place == group->self)
        return;
    record(group, place, notice->report, now_s);
    group->peers[place] = (struct peer){notice->wanted, notice->spare, notice->traffic, round_trip_s};
}

int group_give(struct group *group, int host, double now_s)
{
    struct offer offer;
    struct notice notice = take_stock(group, &offer, now_s);
    int place = place_of(group, host);
    struct choice move = {&group->hosts->at[group->self], &group->hosts->at[place], &offer,
                          .cause = CAUSE_RELIEF};
    int given = 0;
    for (; given < MIN(notice.spare, group->peers[place].wanted) &&
           host_can_receive(move.target, notice.report.kind, now_s);
         given++) {
        struct choice best = {0};
        /* A move is made by the task's home, and nothing is said outside the group. */
        for (move.task = offer.candidates; move.task < offer.candidates + offer.count; move.task++)
            if (place_of(group, host_of_tid(move.task->tid)))
                flights_weigh(&group->flights, move, &best, now_s);
        if (!best.task)
            break;
        struct move order = flights_launch(&group->flights, &best, now_s);
        group->actions.order(group->actions.context, &order);
    }
    return given;
}

void group_given(struct group *group, int host, int count, double now_s)
{
    if (!group->asked || group->asked != place_of(group, host))
        return;
    if (count == 0)
        group->hosts->at[group->asked].asked_in_vain_s = now_s;
    /* The tasks count as its own load well before they have arrived. */
    group->quiet_until_s = now_s + (count > 0 ? group->hosts->tuning.period_s : 0);
    group->asked = 0;
}

void group_move_ended(struct group *group, const struct move_end *end, double now_s)
{
    flights_end(&group->flights, end, now_s);
}
