#include "lbd/presence.h"

#include "base/files.h"
#include "lbd/daemon.h"
#include "lbd/descriptor.h"
#include "lbd/drain.h"
#include "lbd/tasks.h"
#include "predict/availability.h"
#include "sense/host.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define LEARNING_PERIOD_S 3600.0

/* The thread's alone, from its start until it has been joined. */
static struct study {
    struct history_rule rule;
    enum method method;
    struct seer seer;
} study;
static pthread_t thread;
static bool is_studying;

static struct seer seer;
static struct risk risk;
static double stability = NAN;
static char *notice;

struct risk presence_risk(void)
{
    return risk;
}

double presence_stability(void)
{
    return stability;
}

const char *presence_notice(void)
{
    return notice ? notice : "";
}

static void *learn(void *unused)
{
    struct timeline timeline = {0};
    struct error error;
    char *path = history_default_path();
    setpriority(PRIO_PROCESS, (id_t)gettid(), 19);
    history_trim(path, &study.rule, time(NULL), &error);
    history_load(path, &study.rule, time(NULL), &timeline, &error);
    study.seer = availability_train(&timeline, timeline.count, study.method);
    free(timeline.states);
    free(path);
    return unused;
}

/* True if there is a new tree. */
static bool tend_tree(double now_s)
{
    static double learnt_s = -INFINITY;
    bool is_new = is_studying && pthread_tryjoin_np(thread, NULL) == 0;
    if (is_new) {
        c45_destroy(seer.tree);
        seer = study.seer;
        is_studying = false;
    }
    if (!is_studying && self.settings.availability.keeps_history && now_s - learnt_s >= LEARNING_PERIOD_S) {
        learnt_s = now_s;
        study =
            (struct study){self.settings.availability.history, .method = self.settings.availability.method};
        is_studying = pthread_create(&thread, NULL, learn, NULL) == 0;
    }
    return is_new;
}

static void forecast(enum presence state)
{
    uint8_t day[1 + STEPS_PER_DAY] = {(uint8_t)state};
    struct timeline timeline = {time(NULL) / STEP_S * STEP_S, RECKON_IN_ZONE, 1, day};
    risk = (struct risk){0};
    stability = NAN;
    if (self.settings.availability.keeps_history && seer.known_steps >= LEAST_HISTORY_STEPS) {
        risk =
            availability_risk(&seer, &timeline, 0, (size_t)(self.settings.availability.horizon_s / STEP_S));
        for (size_t step = 1; step <= STEPS_PER_DAY; step++)
            day[step] = (uint8_t)availability_forecast(&seer, &timeline, 0, step, (double[MOST_CLASSES]){0});
        stability = timeline_metrics(day + 1, STEPS_PER_DAY, PRESENCE_AVAILABLE).stability;
    }
    descriptor_send();
}

static void keep(const struct record *record)
{
    struct error error;
    char *path = history_default_path();
    bool failed = self.settings.availability.keeps_history && !history_append(path, record, &error);
    free(notice);
    char *text = failed ? format_text("%s; no history is kept", error.text) : NULL;
    notice = text ? printable(text) : NULL;
    free(text);
    free(path);
}

static void heed_owner(enum presence state, double now_s)
{
    static double busy_s = -INFINITY;
    busy_s = state == PRESENCE_BUSY ? now_s : busy_s;
    bool drains =
        self.settings.availability.drains && now_s - busy_s <= self.settings.availability.resume_after_s;
    if (drains != drain_is_by(DRAINER_OWNER))
        drain_set(DRAINER_OWNER, drains ? "its owner is busy" : NULL);
}

void presence_sample(double outside, double cpus)
{
    static enum presence state = PRESENCE_AVAILABLE;
    static double began_s;
    static double use;
    static int samples;
    double now_s = monotonic_s();
    began_s = samples++ == 0 ? now_s : began_s;
    use += fmin(1, outside / fmax(1, cpus));
    bool is_due = now_s - began_s >= self.settings.availability.history.period_s;
    if (is_due) {
        struct record record = {time(NULL), now_s, use / samples,
                                (host_free_memory_bytes() + tasks_memory_bytes()) / 1e6};
        use = samples = 0;
        state = record_label(&record, &self.settings.availability.history);
        keep(&record);
        heed_owner(state, now_s);
    }
    if (tend_tree(now_s) || is_due)
        forecast(state);
}

void presence_history(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    struct timeline timeline = {0};
    struct error error;
    char *path = history_default_path();
    char *zone = zone_name();
    if (history_load(path, &self.settings.availability.history, time(NULL), &timeline, &error)) {
        for (size_t i = 0; i < timeline.count; i++)
            timeline.states[i] += '0';
        reply_send(reply, json_pack("{s:I,s:s,s:s%}", "start", (json_int_t)timeline.start_s, "zone", zone,
                                    "states", timeline.states, timeline.count));
    } else {
        reply_fail(reply, "it has no history yet: %s", error.text);
    }
    free(timeline.states);
    free(zone);
    free(path);
}
