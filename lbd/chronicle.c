#include "lbd/chronicle.h"

#include "lbd/daemon.h"
#include "lbd/members.h"
#include "lbd/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define FINEST_STEP_S 0.25

/* Each level of the loads has steps COARSENING times as long as the one before: 2 minutes, 34, and 9 hours.
 */
enum { KEPT_ENTRIES = 10000, LEVELS = 3, COARSENING = 16, KEPT_STEPS = 512, NO_LOAD = UINT16_MAX };

/* As text, which takes a fraction of the room. */
struct ring {
    char *entries[KEPT_ENTRIES];
    long count;
};

struct point {
    uint16_t load;
    uint16_t forecast;
};

struct curve {
    char *name;
    struct point points[LEVELS][KEPT_STEPS];
};

static struct ring decisions;
static struct ring stints;
static json_t *counts;
static struct curve *curves[MAX_HOSTS + 1];
static long steps[LEVELS];

static double wall_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + floor((double)now.tv_nsec / 1e6) / 1e3;
}

static void keep(struct ring *ring, json_t *message)
{
    char **slot = &ring->entries[ring->count++ % KEPT_ENTRIES];
    json_object_del(message, "type");
    json_object_set_new(message, "time", json_real(wall_s()));
    free(*slot);
    *slot = must(json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(13)));
}

static json_t *entries_after(const struct ring *ring, long after)
{
    json_t *list = json_array();
    for (long i = MAX(MAX(after, 0), ring->count - KEPT_ENTRIES); i < ring->count; i++)
        json_array_append_new(list, json_loads(ring->entries[i % KEPT_ENTRIES], 0, NULL));
    return list;
}

void chronicle_record(struct channel *channel, json_t *message, struct reply *reply)
{
    const char *event = message_text(message, "event");
    if (channel_owner(channel) && !json_object_get(message, "from") &&
        member_number(channel_owner(channel)) != MASTER_HOST)
        json_object_set_new(message, "from", json_string(member_name(member_number(channel_owner(channel)))));
    json_object_set_new(counts, event, json_integer(json_integer_value(json_object_get(counts, event)) + 1));
    keep(&decisions, message);
    reply_send(reply, json_object());
}

void chronicle_whereabouts(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    int host = message_int(message, "host");
    json_object_set_new(message, "host", host ? json_string(member_name(host)) : json_null());
    keep(&stints, message);
    reply_send(reply, json_object());
}

void chronicle_log(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    long after = json_integer_value(json_object_get(message, "after"));
    int most = message_int(message, "most");
    /* A number from the future is from another dispatcher. */
    after = MAX(after > decisions.count ? 0 : after, most > 0 ? decisions.count - most : 0);
    reply_send(reply, json_pack("{s:o,s:I,s:f}", "entries", entries_after(&decisions, after), "last",
                                (json_int_t)decisions.count, "now", wall_s()));
}

void chronicle_stints(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    reply_send(reply, json_pack("{s:o}", "entries", entries_after(&stints, 0)));
}

json_t *chronicle_last_move(int tid)
{
    char mark[32];
    snprintf(mark, sizeof mark, "\"tid\":\"t%x\"", tid);
    for (long i = decisions.count - 1; i >= MAX(0, decisions.count - KEPT_ENTRIES); i--) {
        const char *entry = decisions.entries[i % KEPT_ENTRIES];
        if (strstr(entry, mark) && strstr(entry, "\"event\":\"move\""))
            return json_loads(entry, 0, NULL);
    }
    return NULL;
}

json_t *chronicle_counts(void)
{
    return json_copy(counts);
}

static uint16_t hundredths(const struct report *report, enum policy policy)
{
    return (uint16_t)fmin(NO_LOAD - 1,
                          round(100 * power_load(report->power, report->own + report->outside[policy])));
}

static struct point mean_of_last(const struct point *points, long count)
{
    long load = 0;
    long forecast = 0;
    long known = 0;
    for (long i = count - COARSENING; i < count; i++) {
        if (points[i % KEPT_STEPS].load != NO_LOAD) {
            load += points[i % KEPT_STEPS].load;
            forecast += points[i % KEPT_STEPS].forecast;
            known++;
        }
    }
    return known ? (struct point){(uint16_t)(load / known), (uint16_t)(forecast / known)}
                 : (struct point){NO_LOAD, NO_LOAD};
}

static struct point present_point(int number, double now_s)
{
    const struct host *host = &cluster->at[number];
    if (!host_is_live(host, now_s) || !members[number].name)
        return (struct point){NO_LOAD, NO_LOAD};
    if (!curves[number] || strcmp(curves[number]->name, members[number].name) != 0) {
        free(curves[number] ? curves[number]->name : NULL);
        curves[number] =
            memset(must(realloc(curves[number], sizeof(struct curve))), 0xff, sizeof(struct curve));
        curves[number]->name = must(strdup(members[number].name));
    }
    return (struct point){hundredths(&host->report, POLICY_CJD), hundredths(&host->report, POLICY_CJD_HLP)};
}

static void sample(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    double now_s = monotonic_s();
    for (int level = 0; level < LEVELS && (level == 0 || steps[level - 1] % COARSENING == 0);
         steps[level++]++) {
        for (int number = 1; number < cluster->limit; number++) {
            struct point point = level == 0 ? present_point(number, now_s) : (struct point){0};
            if (curves[number])
                curves[number]->points[level][steps[level] % KEPT_STEPS] =
                    level == 0 ? point : mean_of_last(curves[number]->points[level - 1], steps[level - 1]);
        }
    }
}

void chronicle_loads(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    double span_s = fmin(wall_s() - json_number_value(json_object_get(message, "since")),
                         (double)steps[0] * FINEST_STEP_S);
    int level = 0;
    while (level < LEVELS - 1 && span_s > KEPT_STEPS * FINEST_STEP_S * pow(COARSENING, level))
        level++;
    double step_s = FINEST_STEP_S * pow(COARSENING, level);
    long count = MIN(MIN(steps[level], KEPT_STEPS), (long)fmax(0, span_s / step_s) + 1);
    json_t *hosts = json_array();
    for (int number = 1; number < cluster->limit; number++) {
        if (!curves[number])
            continue;
        json_t *loads = json_array();
        json_t *forecasts = json_array();
        for (long i = steps[level] - count; i < steps[level]; i++) {
            struct point point = curves[number]->points[level][i % KEPT_STEPS];
            json_array_append_new(loads, point.load == NO_LOAD ? json_null() : json_integer(point.load));
            json_array_append_new(forecasts,
                                  point.load == NO_LOAD ? json_null() : json_integer(point.forecast));
        }
        json_array_append_new(hosts, json_pack("{s:s,s:o,s:o}", "name", curves[number]->name, "load", loads,
                                               "forecast", forecasts));
    }
    double since_last_s = fmod((double)steps[0] * FINEST_STEP_S, step_s);
    reply_send(reply, json_pack("{s:f,s:f,s:f,s:o}", "now", wall_s(), "last", wall_s() - since_last_s, "step",
                                step_s, "hosts", hosts));
}

void chronicle_start(void)
{
    counts = json_object();
    daemon_timer(FINEST_STEP_S, EV_PERSIST, sample, NULL);
}
