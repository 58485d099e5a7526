#include "lbd/standby.h"

#include "base/files.h"
#include "lbd/daemon.h"
#include "lbd/dispatch.h"
#include "lbd/drain.h"
#include "lbd/journal.h"
#include "lbd/members.h"
#include "lbd/messages.h"
#include "wire/rundir.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#define TICK_S 0.25
/* Time enough for a spawn to follow its claim or its placement. */
#define CLAIM_S 5.0
#define FAILED_PAUSE_S 600.0

enum stage { STAGE_CHECKING, STAGE_GOING, STAGE_ASLEEP, STAGE_WAKING, STAGE_FAILED };

struct sleeper {
    LIST_ENTRY(sleeper) link;
    json_t *order; /* for the helper, and for the next dispatcher */
    const char *name;
    int number; /* that it had */
    enum stage stage;
    bool is_wanted;
    char *trouble;
};

/* Someone who waits for one host, or with no name for all. */
struct claim {
    LIST_ENTRY(claim) link;
    char *name;
    struct reply *reply;
};

static LIST_HEAD(, sleeper) sleepers;
static LIST_HEAD(, claim) claims;
static json_t *entries;      /* by name */
static json_t *claimed_s;    /* by name, and under "" for all: when it was last asked for */
static json_t *left_until_s; /* by name: till then, demand neither puts the host to sleep nor wakes it */
static double blind_until_s;
static char
    *former_names[MAX_HOSTS + 1]; /* of hosts that have slept: programs may still hold their old tids */

static struct sleeper *find_sleeper(const char *name, int number)
{
    struct sleeper *sleeper = LIST_FIRST(&sleepers);
    while (sleeper && strcmp(sleeper->name, name) != 0 &&
           (sleeper->number != number ||
            (members[number].name && strcmp(members[number].name, sleeper->name) != 0)))
        sleeper = LIST_NEXT(sleeper, link);
    return sleeper;
}

static struct sleeper *add_sleeper(json_t *order, enum stage stage)
{
    struct sleeper *sleeper = allocate(1, sizeof *sleeper);
    *sleeper = (struct sleeper){.order = order,
                                .name = message_text(order, "name"),
                                .number = message_int(order, "host") & MAX_HOSTS,
                                .stage = stage};
    LIST_INSERT_HEAD(&sleepers, sleeper, link);
    free(former_names[sleeper->number]);
    former_names[sleeper->number] = must(strdup(sleeper->name));
    return sleeper;
}

static bool write_sleepers(FILE *file, void *unused)
{
    (void)unused;
    json_t *list = json_array();
    struct sleeper *sleeper = NULL;
    LIST_FOREACH (sleeper, &sleepers, link) {
        if (sleeper->stage != STAGE_CHECKING)
            json_array_append(list, sleeper->order);
    }
    bool written = json_dumpf(list, file, 0) == 0;
    json_decref(list);
    return written;
}

static bool save(struct error *error)
{
    if (LIST_EMPTY(&sleepers))
        unlink(rundir_path(RUNDIR_ASLEEP).text);
    return LIST_EMPTY(&sleepers) ||
           file_replace(rundir_path(RUNDIR_ASLEEP).text, write_sleepers, NULL, error);
}

static void leave_alone(const char *name, double for_s)
{
    json_object_set_new(
        left_until_s, name,
        json_real(fmax(monotonic_s() + for_s, json_number_value(json_object_get(left_until_s, name)))));
}

static bool is_left_alone(const char *name)
{
    return monotonic_s() < json_number_value(json_object_get(left_until_s, name));
}

/* For a period at least, so that the demand which the claim brings is seen. */
static bool is_claimed(const char *name)
{
    const json_t *time_s = json_object_get(claimed_s, name);
    return time_s &&
           monotonic_s() < json_number_value(time_s) + CLAIM_S + self.settings.standby.rule.period_s;
}

static bool is_wanted(const char *name)
{
    return is_claimed(name) || is_claimed("") || monotonic_s() < blind_until_s;
}

static void set_drained(int number, bool is_drained)
{
    if (members[number].channel)
        channel_send(members[number].channel, "drain",
                     json_pack("{s:i,s:s*}", "by", DRAINER_STANDBY, "reason",
                               is_drained ? "it is going to sleep" : NULL));
}

static void release(struct sleeper *sleeper)
{
    struct error unused;
    set_drained(members_find(sleeper->name), false);
    LIST_REMOVE(sleeper, link);
    json_decref(sleeper->order);
    free(sleeper->trouble);
    free(sleeper);
    save(&unused);
}

/* Its answer, or NULL while it must wait. */
static json_t *answer_to(const struct claim *claim)
{
    json_t *failed = json_array();
    struct sleeper *sleeper = NULL;
    LIST_FOREACH (sleeper, &sleepers, link) {
        if (*claim->name && strcmp(claim->name, sleeper->name) != 0)
            continue;
        if (sleeper->stage != STAGE_FAILED && sleeper->stage != STAGE_CHECKING) {
            json_decref(failed);
            return NULL;
        }
        if (sleeper->stage == STAGE_FAILED)
            json_array_append_new(failed, json_string(sleeper->name));
    }
    if (!*claim->name || members_find(claim->name))
        json_object_set_new(claimed_s, claim->name, json_real(monotonic_s()));
    return json_pack("{s:i,s:o}", "host", *claim->name ? members_find(claim->name) : MASTER_HOST, "failed",
                     failed);
}

static void answer_claims(void)
{
    for (struct claim *claim = LIST_FIRST(&claims), *next = NULL; claim; claim = next) {
        next = LIST_NEXT(claim, link);
        json_t *answer = answer_to(claim);
        if (answer) {
            reply_send(claim->reply, answer);
            LIST_REMOVE(claim, link);
            free(claim->name);
            free(claim);
        }
    }
}

static void on_helper_ended(int fd, short what, void *context);

static void run_helper(struct sleeper *sleeper, const char *mode)
{
    int ends[2] = {-1, -1};
    char *order = must(json_dumps(sleeper->order, JSON_COMPACT));
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        daemon_spawn((char *[]){self.daemon_path, (char *)mode, order, NULL}, &ends[1], 1, NULL);
        close(ends[1]);
    }
    event_base_once(self.events, ends[0], ends[0] < 0 ? EV_TIMEOUT : EV_READ, on_helper_ended, sleeper, NULL);
    free(order);
}

static void wake(struct sleeper *sleeper)
{
    sleeper->is_wanted = true;
    if (sleeper->stage != STAGE_ASLEEP && sleeper->stage != STAGE_FAILED)
        return;
    journal_event("standby", "waking %s", sleeper->name);
    sleeper->stage = STAGE_WAKING;
    run_helper(sleeper, "--wake");
}

static void on_helper_ended(int fd, short what, void *context)
{
    (void)what;
    struct sleeper *sleeper = context;
    struct error error;
    if (recv(fd, &error, sizeof error, 0) != sizeof error)
        error_set(&error, "pvmlbd could not be run, or ended without a word");
    close(fd);
    free(sleeper->trouble);
    sleeper->trouble = *error.text ? printable(error.text) : NULL;
    if (sleeper->trouble && sleeper->stage != STAGE_CHECKING) {
        journal_event("standby", "%s did not %s: %s", sleeper->name,
                      sleeper->stage == STAGE_GOING ? "go to sleep" : "wake", sleeper->trouble);
        leave_alone(sleeper->name, FAILED_PAUSE_S);
    }
    if (sleeper->stage == STAGE_GOING) {
        sleeper->stage = STAGE_ASLEEP;
        if (!sleeper->trouble) {
            dispatch_dismiss(members_find(sleeper->name));
            journal_event("standby", "%s is asleep", sleeper->name);
        }
        if (sleeper->is_wanted || sleeper->trouble)
            wake(sleeper);
    } else if (sleeper->stage == STAGE_WAKING && sleeper->trouble) {
        sleeper->stage = STAGE_FAILED;
    } else {
        /* One that has been refused lets the others be tried first. */
        leave_alone(sleeper->name, 1.5 * self.settings.standby.rule.period_s);
        release(sleeper);
    }
    answer_claims();
}

void standby_wake(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    int number = message_int(message, "host") & MAX_HOSTS;
    const char *name = !number                                         ? message_text(message, "name")
                       : !members[number].name && former_names[number] ? former_names[number]
                                                                       : member_name(number);
    struct sleeper *sleeper = NULL;
    struct claim *claim = allocate(1, sizeof *claim);
    *claim = (struct claim){.name = must(strdup(name)), .reply = reply};
    LIST_INSERT_HEAD(&claims, claim, link);
    LIST_FOREACH (sleeper, &sleepers, link) {
        if (!*claim->name || strcmp(claim->name, sleeper->name) == 0)
            wake(sleeper);
    }
    answer_claims();
}

struct inquiry {
    json_t *request;
    struct reply *reply;
};

/* Why the host must stay, or NULL. */
static const char *objection(const struct sleeper *sleeper, json_t *answers, const json_t *tids)
{
    if (!sleeper || sleeper->stage != STAGE_CHECKING || sleeper->is_wanted || self.stopping ||
        is_wanted(sleeper->name) || host_promised(&cluster->at[sleeper->number], monotonic_s()) > 0 ||
        cluster->at[sleeper->number].incoming > 0 || !members[sleeper->number].channel)
        return "it is wanted";
    json_t *claimers = json_object();
    const char *key = NULL;
    json_t *answer = NULL;
    char text[16];
    bool agreed = true;
    json_object_foreach (answers, key, answer) {
        agreed &= json_is_true(json_object_get(answer, "agrees"));
        for (size_t i = 0; i < json_array_size(json_object_get(answer, "claimers")); i++) {
            snprintf(text, sizeof text, "%x",
                     (int)json_integer_value(json_array_get(json_object_get(answer, "claimers"), i)));
            json_object_set_new(claimers, text, json_true());
        }
    }
    bool all_claim = true;
    for (size_t i = 0; i < json_array_size(tids); i++)
        all_claim &= json_object_get(claimers, json_string_value(json_array_get(tids, i))) != NULL;
    json_decref(claimers);
    return !agreed      ? "it has tasks, or a program has asked for notice of its deletion"
           : !all_claim ? "a task runs whose spawns could not wake it"
                        : NULL;
}

static void on_checked(json_t *answers, void *context)
{
    struct inquiry *inquiry = context;
    struct sleeper *sleeper = find_sleeper(message_text(inquiry->request, "name"), 0);
    const char *refusal = objection(sleeper, answers, json_object_get(inquiry->request, "tids"));
    struct error error;
    if (!refusal) {
        /* PVM forgets a speed that was given as the host was added. */
        if (!json_object_get(sleeper->order, "entry"))
            json_object_set_new(
                sleeper->order, "entry",
                json_sprintf("%s sp=%d", sleeper->name, message_int(inquiry->request, "speed")));
        sleeper->stage = STAGE_GOING;
        if (!save(&error)) {
            sleeper->stage = STAGE_CHECKING;
            refusal = error.text;
        }
    }
    if (refusal)
        reply_fail(inquiry->reply, "%s", refusal);
    else
        reply_send(inquiry->reply, json_object());
    json_decref(inquiry->request);
    free(inquiry);
}

void standby_may_sleep(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    struct inquiry *inquiry = allocate(1, sizeof *inquiry);
    *inquiry = (struct inquiry){json_incref(message), reply};
    members_ask_all("sleep", json_pack("{s:i}", "host", members_find(message_text(message, "name"))), true, 2,
                    on_checked, inquiry);
}

/* False if the host is not one that may sleep now. */
static bool put_to_sleep(int number, double now_s)
{
    const struct host *host = &cluster->at[number];
    const char *name = members[number].name;
    if (!name || !host_is_live(host, now_s) || host->report.tasks + host->report.homed + host->incoming > 0 ||
        host->report.is_drained || is_left_alone(name) || is_wanted(name) || find_sleeper(name, 0))
        return false;
    struct settings own = configuration_for(self.configuration, name, NULL);
    /* Nor is a host taken from under someone else's work. */
    if (own.standby.is_exempt || !*own.standby.suspend ||
        power_load(host->report.power, host->report.outside[POLICY_CJD_HLP]) >=
            own.availability.history.busy_cpu)
        return false;
    set_drained(number, true);
    run_helper(add_sleeper(json_pack("{s:s,s:i,s:O*,s:s,s:s,s:f}", "name", name, "host", number, "entry",
                                     json_object_get(entries, name), "suspend", own.standby.suspend, "resume",
                                     own.standby.resume, "timeout", own.standby.timeout_s),
                           STAGE_CHECKING),
               "--sleep");
    return true;
}

static void follow_demand(double demand, double capacity, int active, double now_s)
{
    static struct sizer sizer;
    struct sleeper *sleeper = NULL;
    LIST_FOREACH (sleeper, &sleepers, link)
        active += sleeper->stage == STAGE_WAKING && !member_is_up(members_find(sleeper->name));
    bool is_on = configuration_has_standby(self.configuration);
    int wanted =
        is_on ? standby_decide(&sizer, &self.settings.standby.rule, demand, capacity, active) : MAX_HOSTS;
    LIST_FOREACH (sleeper, &sleepers, link) {
        if (active < wanted && (sleeper->stage == STAGE_ASLEEP || sleeper->stage == STAGE_FAILED) &&
            !is_left_alone(sleeper->name)) {
            wake(sleeper);
            active++;
        }
    }
    for (int number = cluster->limit - 1; number > MASTER_HOST && active > wanted; number--)
        active -= put_to_sleep(number, now_s);
}

static void tick(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    static double decided_s;
    static double peak;
    double now_s = monotonic_s();
    if (self.stopping || decided_s == 0 ||
        (LIST_EMPTY(&sleepers) && !configuration_has_standby(self.configuration))) {
        decided_s = now_s;
        return;
    }
    double demand = 0;
    double capacity = 0;
    int active = 0;
    for (const struct host *host = cluster->at + 1; host < cluster->at + cluster->limit; host++) {
        bool counts = host_is_live(host, now_s) && !host->report.is_drained;
        demand += host->report.own + host->report.paused;
        capacity += counts ? fmax(1, host->report.power.cpus) : 0;
        active += counts;
    }
    peak = fmax(peak, demand);
    if (now_s - decided_s >= self.settings.standby.rule.period_s) {
        follow_demand(peak, active > 0 ? capacity / active : 1, active, now_s);
        decided_s = now_s;
        peak = 0;
    }
}

void standby_start(void)
{
    entries = json_object();
    claimed_s = json_object();
    left_until_s = json_object();
    json_t *list = json_load_file(rundir_path(RUNDIR_ASLEEP).text, 0, NULL);
    for (size_t i = 0; i < json_array_size(list); i++)
        add_sleeper(json_incref(json_array_get(list, i)), STAGE_ASLEEP);
    json_decref(list);
    daemon_timer(TICK_S, EV_PERSIST, tick, NULL);
}

void standby_note_entries(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    json_object_update(entries, json_object_get(message, "entries"));
    reply_send(reply, json_pack("{s:O}", "entries", entries));
}

bool standby_has_taken(int number)
{
    return find_sleeper("", number) != NULL;
}

void standby_note_blind_spawn(void)
{
    blind_until_s = monotonic_s() + CLAIM_S;
}

void standby_each(void (*visit)(const char *name, const char *state, const char *trouble, void *context),
                  void *context)
{
    static const char *const states[] = {"absent", "suspending", "asleep", "waking", "failed"};
    const struct sleeper *sleeper = NULL;
    LIST_FOREACH (sleeper, &sleepers, link) {
        if (!members_find(sleeper->name))
            visit(sleeper->name, states[sleeper->stage], sleeper->trouble, context);
    }
}
