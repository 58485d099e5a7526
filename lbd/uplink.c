#include "lbd/uplink.h"

#include "lbd/daemon.h"
#include "lbd/drain.h"
#include "lbd/messages.h"
#include "lbd/monitor.h"
#include "lbd/moves.h"
#include "lbd/peers.h"
#include "lbd/presence.h"
#include "lbd/probe.h"
#include "lbd/reach.h"
#include "lbd/revival.h"
#include "lbd/tasks.h"
#include "lbd/visits.h"
#include "lbd/why.h"
#include "wire/enlist.h"

#define WIND_DOWN_PATIENCE_S 10.0

static void apply_settings(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    struct error error;
    if (daemon_configure(json_object_get(message, "settings"), message_text(message, "name"), &error))
        monitor_settings_changed();
    else
        log_line("kept the old settings: %s", error.text);
    reply_send(reply, json_object());
}

static void list_tasks(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    json_t *list = json_array();
    int surveys = 0;
    struct task *task = NULL;
    tasks_rescan();
    LIST_FOREACH (task, &tasks, link) {
        if (task->page->visitor)
            continue;
        bool has_run = task->sampled_s == 0 || task->sampled_cpu_s != task->surveyed_cpu_s;
        surveys += has_run && surveys < SURVEYS_AT_ONCE && task_survey(task, monotonic_s());
        json_array_append_new(list, task_as_row(task, moves_under_way(task->page->tid)));
    }
    reply_send(reply, json_pack("{s:o,s:o}", "tasks", list, "unhooked", tasks_list_unhooked()));
}

/* What would stand in the way of putting a host to sleep. */
static void check_sleep(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    int host = message_int(message, "host") & MAX_HOSTS;
    json_t *claimers = json_array();
    bool objects = false;
    struct task *task = NULL;
    tasks_rescan();
    LIST_FOREACH (task, &tasks, link) {
        objects |= host == self.host || task->page->watched_hosts[host / 8] & 1 << host % 8;
        if (task->page->claims_hosts)
            json_array_append_new(claimers, json_integer(task->page->tid));
    }
    reply_send(reply, json_pack("{s:b,s:o}", "agrees", !objects, "claimers", claimers));
}

static void pin(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    bool found = tasks_pin(message_int(message, "tid"), json_is_true(json_object_get(message, "pinned")));
    monitor_tasks_changed();
    reply_send(reply, json_pack("{s:b}", "found", found));
}

static bool answer_once_all_are_home(struct reply *reply, bool is_late)
{
    int displaced = tasks_evict_visitors();
    if (displaced > 0 && !is_late)
        return false;
    reply_send(reply, json_pack("{s:i}", "displaced", displaced));
    /* Without a dispatcher there is no answer to the user left to pass on. */
    if (!self.uplink)
        daemon_end();
    return true;
}

void uplink_wind_down(struct reply *reply)
{
    self.stopping = true;
    daemon_answer_when_ready(reply, answer_once_all_are_home, 0.01, WIND_DOWN_PATIENCE_S);
}

static void wind_down(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    uplink_wind_down(reply);
}

static void end(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    daemon_end();
    reply_send(reply, json_object());
}

static void on_closed(struct channel *channel)
{
    (void)channel;
    self.uplink = NULL;
    drain_set(DRAINER_STANDBY, NULL);
    log_line("lost the dispatcher; tasks run on");
    if (self.stopping || !self.has_cluster_key)
        daemon_end();
}

static const struct channel_route routes[] = {
    {"ask", monitor_ask},
    {"move", moves_order},
    {"settings", apply_settings},
    {"tasks", list_tasks},
    {"wind-down", wind_down},
    {"end", end},
    {"pin", pin},
    {"resign", revival_hear_resignation},
    {"ping", reach_pong},
    {"reach", reach_peers},
    {"explain", why_explain},
    {"drain", drain_order},
    {"vacate", visits_vacate},
    {"history", presence_history},
    {"sleep", check_sleep},
    {"group", peers_regroup},
    {0},
};
static const struct channel_role role = {.routes = routes, .closed = on_closed};

void uplink_attach(int fd)
{
    self.uplink = channel_open_local(self.events, fd, &role);
    monitor_report();
}

static void on_welcome(json_t *answer, void *context)
{
    (void)context;
    self.has_cluster_key = key_from_text(&self.cluster_key, message_text(answer, "key"));
    if (self.has_cluster_key) {
        apply_settings(self.uplink, answer, NULL);
        probe_start();
    } else if (self.uplink) {
        channel_close(self.uplink);
    }
}

void uplink_join(void)
{
    struct key secret = {{0}};
    bool agreed = key_agree(&secret, &self.keys, &self.dispatcher_key);
    self.uplink =
        channel_connect(self.events, &self.dispatcher_address, &self.keys.public_key, &secret, &role);
    if (agreed)
        channel_request(self.uplink, "join", json_pack("{s:i}", "port", self.port), JOIN_PATIENCE_S,
                        on_welcome, NULL);
    else
        channel_close(self.uplink);
}
