#include "lbd/queries.h"

#include "lbd/chronicle.h"
#include "lbd/daemon.h"
#include "lbd/members.h"
#include "lbd/messages.h"
#include "lbd/moves.h"
#include "lbd/newcomers.h"
#include "lbd/standby.h"
#include "policy/receivers.h"
#include "predict/forecaster.h"
#include "wire/task_row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For one answer at a time. */
static struct receivers receivers;

static double rounded(double value)
{
    return round(value * 1000) / 1000;
}

static json_t *describe_unknown(const char *name, const char *state)
{
    return json_pack("{s:s,s:n,s:n,s:n,s:n,s:n,s:n,s:s,s:n,s:n,s:b}", "name", name, "cpus", "speed", "load",
                     "forecast", "lmin", "lmax", "state", state, "tasks", "model", "migrates", false);
}

static json_t *describe_host(int number, double fastest, double now_s)
{
    const struct member *member = &members[number];
    const struct host *host = &cluster->at[number];
    const struct report *report = &host->report;
    if (!host_is_live(host, now_s))
        return describe_unknown(member->name, host->has_reported ? "silent" : "absent");
    struct thresholds thresholds;
    enum host_state state = members_classify(&receivers, host, self.settings.policy, &thresholds, now_s);
    json_t *row = json_pack(
        "{s:s,s:f,s:f,s:f,s:f,s:f,s:f,s:s,s:i,s:s,s:b,s:i,s:o?,s:I,s:s*,s:s*}", "name", member->name, "cpus",
        rounded(report->power.cpus), "speed", rounded(report->power.speed / fastest), "load",
        rounded(power_load(report->power, report->own + report->outside[POLICY_CJD])), "forecast",
        rounded(power_load(report->power, report->own + report->outside[POLICY_CJD_HLP])), "lmin",
        rounded(thresholds.lmin), "lmax", rounded(thresholds.lmax), "state",
        member->drained ? "drained" : host_state_names[state], "tasks", report->tasks, "model",
        model_names[member->model], "migrates", report->kind.features != 0, "group", member->group, "link",
        report->link_bytes_per_s > 0 ? json_integer((json_int_t)report->link_bytes_per_s) : NULL, "free",
        (json_int_t)report->free_bytes, "reason", member->drained, "notice", member->notice);
    json_object_update_missing(row, member->descriptor);
    json_object_set_new(row, "staying", json_real(rounded(risk_discount(report->risk, false))));
    return row;
}

static void describe_sleeper(const char *name, const char *state, const char *trouble, void *hosts)
{
    json_t *row = describe_unknown(name, state);
    if (trouble)
        json_object_set_new(row, "notice", json_string(trouble));
    json_array_append_new(hosts, row);
}

void queries_status(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    double now_s = monotonic_s();
    double fastest = 0;
    newcomers_follow_up();
    receivers.is_current = false;
    for (int number = 1; number < cluster->limit; number++)
        fastest = fmax(fastest, cluster->at[number].report.power.speed);
    json_t *hosts = json_array();
    for (int number = 1; number <= MAX_HOSTS; number++)
        if (members[number].name)
            json_array_append_new(hosts, describe_host(number, fastest, now_s));
    standby_each(describe_sleeper, hosts);
    reply_send(reply, json_pack("{s:s,s:o,s:o}", "policy", policy_names[self.settings.policy], "events",
                                chronicle_counts(), "hosts", hosts));
}

static int number_in(const json_t *row, enum task_column column)
{
    return (int)json_integer_value(json_array_get(row, column));
}

static int compare_tids(const void *left, const void *right)
{
    return number_in(*(json_t *const *)left, COLUMN_TID) - number_in(*(json_t *const *)right, COLUMN_TID);
}

/* Why no other host can take the task, or NULL. */
static const char *obstacle_everywhere(json_t *task)
{
    const char *obstacle = NULL;
    for (int number = 1; number < cluster->limit; number++) {
        if (number == number_in(task, COLUMN_HOST) || !member_is_up(number))
            continue;
        obstacle = members_obstacle(number_in(task, COLUMN_HOME) & MAX_HOSTS, number,
                                    json_number_value(json_array_get(task, COLUMN_BYTES)));
        if (!obstacle)
            break;
    }
    return obstacle;
}

static void append_tasks(json_t *rows, json_t *tasks)
{
    size_t count = json_array_size(tasks);
    json_t **sorted = allocate(count, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(tasks, i);
    qsort(sorted, count, sizeof(json_t *), compare_tids);
    for (size_t i = 0; i < count; i++) {
        json_t *task = sorted[i];
        if (json_is_null(json_array_get(task, COLUMN_REASON)))
            json_array_set_new(task, COLUMN_REASON, json_pack("s?", obstacle_everywhere(task)));
        for (enum task_column column = COLUMN_HOME; column <= COLUMN_HOST; column++)
            json_array_set_new(task, column, json_string(member_name(number_in(task, column))));
        json_array_append(rows, task);
    }
    free(sorted);
}

static void on_task_lists(json_t *answers, void *reply)
{
    json_t *rows = json_array();
    json_t *silent = json_array();
    json_t *unhooked = json_object();
    for (int number = 1; number <= MAX_HOSTS; number++) {
        char key[16];
        if (!members[number].name)
            continue;
        snprintf(key, sizeof key, "%d", number);
        json_t *tasks = json_object_get(json_object_get(answers, key), "tasks");
        json_t *others = json_object_get(json_object_get(answers, key), "unhooked");
        if (json_array_size(others) > 0)
            json_object_set_new(unhooked, key,
                                json_pack("{s:s,s:O}", "name", member_name(number), "processes", others));
        if (tasks)
            append_tasks(rows, tasks);
        else
            json_array_append_new(silent, json_string(member_name(number)));
    }
    reply_send(reply, json_pack("{s:o,s:o,s:o}", "tasks", rows, "silent", silent, "unhooked", unhooked));
}

void queries_ps(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    members_ask_all("tasks", json_object(), true, 2, on_task_lists, reply);
}

struct errand {
    struct move move;
    struct reply *reply;
};

static void on_moved(json_t *answer, void *context)
{
    struct errand *errand = context;
    if (json_object_get(answer, "bytes"))
        moves_conclude(&errand->move, answer, member_name(message_int(answer, "from")),
                       member_name(errand->move.to));
    if (answer)
        reply_send(errand->reply, json_incref(answer));
    else
        reply_fail(errand->reply, "the daemon at its home has gone; see `pvmlb ps` for where it is");
    free(errand);
}

void queries_migrate(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    struct error error = {"there is no such host; see `pvmlb status`"};
    struct errand *errand = allocate(1, sizeof *errand);
    *errand = (struct errand){
        {message_int(message, "tid"), .to = members_find(message_text(message, "host")), .cause = CAUSE_USER},
        reply};
    if (!errand->move.to || !members_order_move(&errand->move, on_moved, errand, &error)) {
        reply_fail(reply, "%s", error.text);
        free(errand);
    }
}

static void on_host_answered(json_t *answer, void *reply)
{
    if (answer)
        reply_send(reply, json_incref(answer));
    else
        reply_fail(reply, "its daemon does not answer");
}

static void ask_host(json_t *message, double patience_s, struct reply *reply)
{
    int number = members_find(message_text(message, "host"));
    if (!number || !members[number].channel)
        reply_fail(reply, number ? "it has no daemon; try `pvmlb start`"
                                 : "there is no such host; see `pvmlb status`");
    else
        channel_request(members[number].channel, message_text(message, "type"), json_copy(message),
                        patience_s, on_host_answered, reply);
}

void queries_ask_host(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    ask_host(message, 4, reply);
}

/* A host is often deleted because it has failed, and that must not wait. */
void queries_vacate(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    int number = members_find(message_text(message, "host"));
    if (number != MASTER_HOST && host_is_live(&cluster->at[number], monotonic_s()))
        ask_host(message, VACATE_PATIENCE_S, reply);
    else
        reply_send(reply, json_object());
}

static void on_pinned(json_t *answers, void *reply)
{
    const char *key = NULL;
    json_t *answer = NULL;
    bool found = false;
    json_object_foreach (answers, key, answer)
        found |= json_is_true(json_object_get(answer, "found"));
    if (found)
        reply_send(reply, json_object());
    else
        reply_fail(reply, NO_SUCH_TASK);
}

void queries_pin(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    members_ask_all("pin", json_copy(message), true, 2, on_pinned, reply);
}

static void end_soon(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    daemon_end();
}

static void on_others_ended(json_t *answers, void *context)
{
    (void)answers, (void)context;
    daemon_timer(0, 0, end_soon, NULL);
}

/* The answer must be on its way to the user before the daemon that relays it is told to end. */
static void on_wound_down(json_t *answers, void *reply)
{
    const char *key = NULL;
    json_t *answer = NULL;
    json_t *unsettled = json_array();
    json_object_foreach (answers, key, answer) {
        if (json_is_null(answer) || message_int(answer, "displaced") > 0)
            json_array_append_new(unsettled, json_string(member_name((int)strtol(key, NULL, 10))));
    }
    reply_send(reply, json_pack("{s:o}", "unsettled", unsettled));
    members_ask_all("end", json_object(), false, 1, on_others_ended, NULL);
}

void queries_stop(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    self.stopping = true;
    members_ask_all("wind-down", json_object(), true, 12, on_wound_down, reply);
}
