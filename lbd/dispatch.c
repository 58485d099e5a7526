#include "lbd/dispatch.h"

#include "lbd/chronicle.h"
#include "lbd/daemon.h"
#include "lbd/groups.h"
#include "lbd/journal.h"
#include "lbd/messages.h"
#include "lbd/monitor.h"
#include "lbd/moves.h"
#include "lbd/newcomers.h"
#include "lbd/placing.h"
#include "lbd/queries.h"
#include "lbd/reach.h"
#include "lbd/revival.h"
#include "lbd/roster.h"
#include "lbd/standby.h"
#include "lbd/why.h"
#include "policy/dispatcher.h"
#include "predict/forecaster.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct dispatcher *dispatcher;
static struct event *reviewing;

static void review(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    if (!self.stopping)
        dispatcher_review(dispatcher, monotonic_s());
    struct timeval period = timeval_of(cluster->tuning.period_s);
    evtimer_add(reviewing, &period);
}

/* Once for all the messages that are waiting. */
static void review_soon(void)
{
    event_active(reviewing, EV_TIMEOUT, 0);
}

static void replace_text(char **kept, const char *text)
{
    free(*kept);
    *kept = *text ? must(strdup(text)) : NULL;
}

static void on_described(struct channel *channel, json_t *message, struct reply *reply)
{
    struct member *member = channel_owner(channel);
    if (member) {
        json_decref(member->descriptor);
        member->descriptor = json_incref(message);
        json_object_del(message, "type");
    }
    reply_send(reply, json_object());
}

static void on_report(struct channel *channel, json_t *message, struct reply *reply)
{
    struct member *member = channel_owner(channel);
    int model = choice_find(model_names, message_text(message, "model"));
    struct report report;
    if (member && model >= 0 && report_from_json(&report, json_object_get(message, "report"))) {
        if (!member_is_up(member_number(member)))
            groups_form_soon();
        dispatcher_report(dispatcher, member_number(member), &report, monotonic_s());
        /* The others measure their links to the master, so its own is as fast as the fastest. */
        monitor_note_link(report.link_bytes_per_s, report.round_trip_s);
        member->model = model;
        replace_text(&member->notice, message_text(message, "notice"));
        replace_text(&member->drained, message_text(message, "drained"));
        review_soon();
    }
    reply_send(reply, json_object());
}

struct inquiry {
    int host;
    int round;
};

static void on_offer(json_t *answer, void *context)
{
    struct inquiry *inquiry = context;
    struct offer offer;
    struct report report;
    if (report_from_json(&report, json_object_get(answer, "report")) &&
        offer_from_json(&offer, json_object_get(answer, "offer")))
        hosts_report(cluster, inquiry->host, &report, monotonic_s());
    else
        offer = (struct offer){0};
    dispatcher_offer(dispatcher, inquiry->host, inquiry->round, &offer, monotonic_s());
    free(inquiry);
}

static void ask(void *context, int host, int round, const double lmax[BALANCING_POLICIES])
{
    (void)context;
    struct inquiry *inquiry = allocate(1, sizeof *inquiry);
    *inquiry = (struct inquiry){host, round};
    /* Infinity has no JSON, and becomes null. */
    json_t *message = json_pack("{s:[o?,o?]}", "lmax", json_real(lmax[0]), json_real(lmax[1]));
    channel_request(members[host].channel, "ask", message, cluster->tuning.period_s, on_offer, inquiry);
}

static void on_moved(json_t *answer, void *context)
{
    struct move *move = context;
    struct move_end end = moves_conclude(move, answer, member_name(move->from), member_name(move->to));
    dispatcher_move_ended(dispatcher, &end, monotonic_s());
    free(move);
}

static void on_not_ordered(int fd, short what, void *move)
{
    (void)fd, (void)what;
    on_moved(NULL, move);
}

static void order(void *context, const struct move *move)
{
    (void)context;
    struct error error;
    struct move *copy = allocate(1, sizeof *copy);
    *copy = *move;
    if (!members_order_move(move, on_moved, copy, &error))
        event_base_once(self.events, -1, EV_TIMEOUT, on_not_ordered, copy, NULL);
}

static void unseat(struct member *member)
{
    if (!member->channel)
        return;
    channel_set_owner(member->channel, NULL);
    channel_close(member->channel);
    member->channel = NULL;
    hosts_forget(cluster, member_number(member));
}

void dispatch_dismiss(int number)
{
    if (!members[number].name)
        return;
    journal_event("host", "%s has left the virtual machine", members[number].name);
    free(members[number].name);
    members[number].name = NULL;
    unseat(&members[number]);
    groups_form_soon();
}

static void on_deleted(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)message;
    struct member *member = channel_owner(channel);
    reply_send(reply, json_object());
    if (member && member_number(member) != MASTER_HOST)
        dispatch_dismiss(member_number(member));
}

static void on_member_lost(struct channel *channel)
{
    struct member *member = channel_owner(channel);
    if (!member)
        return;
    member->channel = NULL;
    hosts_forget(cluster, member_number(member));
    groups_form_soon();
    if (member->name)
        journal_event("host", "the daemon on %s has gone", member->name);
}

static const struct channel_route routes[] = {
    {"report", on_report},
    {"describe", on_described},
    {"ping", reach_pong},
    {"resign", revival_hear_resignation},
    {"record", chronicle_record},
    {"whereabouts", chronicle_whereabouts},
    {"log", chronicle_log},
    {"loads", chronicle_loads},
    {"stints", chronicle_stints},
    {"configure", roster_configure},
    {"examine", reach_examine},
    {"place", placing_request},
    {"drain", queries_ask_host},
    {"vacate", queries_vacate},
    {"history", queries_ask_host},
    {"wake", standby_wake},
    {"sleep", standby_may_sleep},
    {"entries", standby_note_entries},
    {"roster", roster_update},
    {"admit", roster_admit},
    {"await", roster_await},
    {"status", queries_status},
    {"ps", queries_ps},
    {"migrate", queries_migrate},
    {"stop", queries_stop},
    {"deleted", on_deleted},
    {"pin", queries_pin},
    {"why", why_request},
    {0},
};
static const struct channel_role role = {.routes = routes, .closed = on_member_lost};

static void seat(struct member *member, struct channel *channel, int port)
{
    unseat(member);
    free(member->notice);
    free(member->drained);
    json_decref(member->descriptor);
    *member = (struct member){.name = member->name, .channel = channel, .port = port};
    channel_set_owner(channel, member);
}

bool dispatch_expects(const struct key *identity)
{
    return roster_expecting(identity) != NULL;
}

void dispatch_join(struct channel *channel, json_t *message, struct reply *reply)
{
    struct member *member = roster_expecting(channel_identity(channel));
    if (!member) {
        reply_fail(reply, "not admitted");
        return;
    }
    channel_set_role(channel, &role);
    seat(member, channel, message_int(message, "port"));
    json_t *welcome = roster_settings_of(member_number(member));
    json_object_set_new(welcome, "key", json_string(key_to_text(&self.cluster_key).hex));
    reply_send(reply, welcome);
}

int dispatch_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        err(1, "socketpair");
    self.cluster_key = key_random();
    self.has_cluster_key = true;
    cluster = hosts_create(MAX_HOSTS, self.settings.tuning);
    dispatcher = dispatcher_create(cluster, (struct dispatcher_actions){ask, order, NULL});
    reviewing = daemon_timer(0, 0, review, NULL);
    newcomers_start();
    standby_start();
    chronicle_start();
    seat(&members[MASTER_HOST], channel_open_local(self.events, ends[0], &role), self.port);
    return ends[1];
}

const struct flights *dispatch_flights(void)
{
    return dispatcher_flights(dispatcher);
}

void dispatch_serve(struct channel *channel, json_t *message, struct reply *reply)
{
    channel_route(routes, channel, message, reply);
}
