#include "lbd/why.h"

#include "lbd/chronicle.h"
#include "lbd/daemon.h"
#include "lbd/dispatch.h"
#include "lbd/members.h"
#include "lbd/messages.h"
#include "lbd/monitor.h"
#include "lbd/tasks.h"

#include <math.h>
#include <stdlib.h>

void why_explain(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    struct task *task = LIST_FIRST(&tasks);
    while (task && (task->page->tid != message_int(message, "tid") || !task_is_here(task)))
        task = LIST_NEXT(task, link);
    double now_s = monotonic_s();
    struct offer offer;
    json_t *held = NULL;
    node_begin_offer(monitor_node(), (double[BALANCING_POLICIES]){0}, &offer);
    if (task) {
        offer.candidates[0] = task_as_candidate(task, now_s);
        offer.candidates[0].image_bytes = task_image_bytes(task);
        offer.count = offer.candidates[0].policy != POLICY_STATIC;
        held = task->is_dry ? json_string("its job is a dry run")
               : now_s < task->held_until_s
                   ? json_sprintf(
                         "it has had to come home or could not move, so it is left alone for another %.0f s",
                         ceil(task->held_until_s - now_s))
               : task->watch.demand < LEAST_MOVED_DEMAND
                   ? json_string("it mostly waits, so a move would gain nothing")
                   : NULL;
    }
    reply_send(reply, json_pack("{s:o,s:o*}", "offer", offer_to_json(&offer), "held", held));
}

struct question {
    json_t *task;
    struct reply *reply;
    struct host *here;
    enum policy policy;
    struct offer offer;
    struct receivers receivers;
};

/* What the policy makes of the move, or "". */
static char *weigh(struct question *question, struct host *host, double now_s)
{
    struct choice best = {.gain_s = -INFINITY};
    struct choice move = {question->here,
                          host,
                          &question->offer,
                          question->offer.candidates,
                          CAUSE_RELIEF,
                          .prospect.may_take_turns =
                              host->report.rule.adaptive && question->here->report.rule.adaptive};
    if (question->offer.count == 0)
        return format_text("%s", "");
    if (question->policy == POLICY_GROUP &&
        members[host->number].group != members[question->here->number].group)
        return format_text("; it is in another group");
    if (now_s < host->shunned_until_s)
        return format_text("; a move there has just failed");
    if (!flights_weigh(dispatch_flights(), move, &best, now_s))
        return format_text("; it has too little memory to spare");
    return format_text("; benefit %.2f s, cost %.2f s", best.worth.benefit_s, best.worth.cost_s);
}

static json_t *verdict_on(struct question *question, int number, double now_s)
{
    struct host *host = &cluster->at[number];
    const struct host *here = question->here;
    const char *obstacle = members_obstacle(host_of_tid(message_int(question->task, "tid")), number,
                                            json_number_value(json_object_get(question->task, "bytes")));
    if (obstacle && (host != here || !host_is_live(host, now_s)))
        return json_string(obstacle);
    if (members[number].drained)
        return json_sprintf("%sthe host is drained: %s", host == here ? "it runs here; " : "",
                            members[number].drained);
    struct thresholds thresholds;
    enum host_state state =
        members_classify(&question->receivers, host, question->policy, &thresholds, now_s);
    if (host == here)
        return json_sprintf("it runs here; the host is %s%s", host_state_names[state],
                            state == HOST_HEAVY ? "" : ", so it gives tasks only for a turn");
    if (!here->has_reported)
        return json_sprintf("the host is %s", host_state_names[state]);
    double speed_up = host_next_rate(host, question->policy, now_s) /
                      power_rate(here->report.power, host_runnable(here, question->policy, now_s));
    char *worth = weigh(question, host, now_s);
    json_t *verdict =
        json_sprintf("it would run %.2f times as fast; the host is %s%s%s", speed_up, host_state_names[state],
                     state == HOST_LIGHT ? "" : ", so it takes tasks only for a turn", worth);
    free(worth);
    return verdict;
}

static void on_explained(json_t *answer, void *context)
{
    struct question *question = context;
    json_t *hosts = json_array();
    if (!offer_from_json(&question->offer, json_object_get(answer, "offer")))
        question->offer.count = 0;
    for (int number = 1; number <= MAX_HOSTS; number++)
        if (members[number].name)
            json_array_append_new(hosts, json_pack("{s:s,s:o}", "name", member_name(number), "verdict",
                                                   verdict_on(question, number, monotonic_s())));
    reply_send(question->reply, json_pack("{s:o?,s:O?,s:o}", "last_move",
                                          chronicle_last_move(message_int(question->task, "tid")), "held",
                                          json_object_get(answer, "held"), "hosts", hosts));
    json_decref(question->task);
    free(question);
}

void why_request(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    int current = members_find(message_text(message, "host"));
    int policy = choice_find(policy_names, message_text(message, "policy"));
    struct question *question = allocate(1, sizeof *question);
    *question =
        (struct question){json_incref(message), reply, &cluster->at[current],
                          .policy = policy >= 0 && policy < BALANCING_POLICIES ? policy : POLICY_CJD_HLP};
    if (members[current].channel)
        channel_request(members[current].channel, "explain",
                        json_pack("{s:i}", "tid", message_int(message, "tid")), 2, on_explained, question);
    else
        on_explained(NULL, question);
}
