#include "predict/availability.h"

#include "base/base.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

const char *const method_names[] = {"present", "calendar", NULL};

#define OFF_HALF_LIFE_STEPS (3.0 * STEPS_PER_HOUR)
#define BUSY_HALF_LIFE_STEPS (8.0 * STEPS_PER_HOUR)
/* The habit counts for as much as the present at this many steps ahead, over the days of history, times the
 * tree's error. A few days show no error however the host is used, so they are taken to have some. */
#define DOUBT_STEP_DAYS 500.0

/* Habits change, and this bounds the work. */
enum { MOST_LEARNT_STEPS = 366 * STEPS_PER_DAY, FIRST_MONDAY_S = 4 * 24 * 3600 };

/* Neighbouring steps are near copies of one another, so a leaf needs many. */
enum { LEAST_HABIT_STEPS = 6 * STEPS_PER_HOUR };

/* A habit shows in the weekday and the hour. The minute and the month only let a tree learn single days by
 * heart. */
static const struct schema schemas[] = {
    [METHOD_PRESENT] = {2, {{"weekday", NULL}, {"hour", NULL}}, presence_names},
    [METHOD_CALENDAR] = {4,
                         {{"weekday", NULL}, {"hour", NULL}, {"minute", NULL}, {"month", NULL}},
                         presence_names},
};

/* People keep their hours by the clock on the wall, whatever daylight saving does to that. */
static struct instance calendar_at(const struct timeline *timeline, size_t step)
{
    time_t time =
        timeline_time_s(timeline, step) + (timeline->reckoning == RECKON_FROM_MONDAY ? FIRST_MONDAY_S : 0);
    struct tm date = {0};
    (timeline->reckoning == RECKON_IN_ZONE ? localtime_r : gmtime_r)(&time, &date);
    return (struct instance){{(uint8_t)(date.tm_wday ? date.tm_wday : 7), (uint8_t)date.tm_hour,
                              (uint8_t)date.tm_min, (uint8_t)(date.tm_mon + 1)},
                             0};
}

struct lessons availability_lessons(const struct timeline *timeline, size_t end, enum method method)
{
    size_t first = end - MIN(end, MOST_LEARNT_STEPS);
    struct lessons lessons = {&schemas[method], allocate(end - first, sizeof(struct instance)), 0,
                              method == METHOD_PRESENT ? LEAST_HABIT_STEPS : 2};
    for (size_t step = first; step < end; step++) {
        if (timeline->states[step] == PRESENCE_UNKNOWN)
            continue;
        lessons.examples[lessons.count] = calendar_at(timeline, step);
        lessons.examples[lessons.count++].class = timeline->states[step];
    }
    return lessons;
}

static size_t count_known(const struct timeline *timeline, size_t end)
{
    return end - timeline_metrics(timeline->states, end, PRESENCE_UNKNOWN).count;
}

struct seer availability_train(const struct timeline *timeline, size_t end, enum method method)
{
    struct lessons lessons = availability_lessons(timeline, end, method);
    struct seer seer = {method,
                        c45_train(lessons.schema, lessons.examples, lessons.count, lessons.least_leaf),
                        count_known(timeline, end), 0};
    seer.error = c45_training_errors(seer.tree) / (double)MAX(lessons.count, 1);
    free(lessons.examples);
    return seer;
}

static double busy_if_on(const double chances[MOST_CLASSES])
{
    return chances[PRESENCE_BUSY] / fmax(1e-9, 1 - chances[PRESENCE_OFF]);
}

/* The chance that the habit gives for THEN, plus what is LASTING of the present's departure from the habit.
 * As far as the habit is not trusted, the present simply holds. */
static double carry_over(double present, double usual_now, double usual_then, double lasting, double trust)
{
    return trust * fmin(1, fmax(0, usual_then + lasting * (present - usual_now))) + (1 - trust) * present;
}

enum presence availability_forecast(const struct seer *seer, const struct timeline *timeline, size_t now,
                                    size_t target, double chances[MOST_CLASSES])
{
    struct instance example = calendar_at(timeline, target);
    enum presence likeliest = c45_classify(seer->tree, &example, chances);
    if (seer->method == METHOD_CALENDAR)
        return likeliest;
    double usual[MOST_CLASSES];
    example = calendar_at(timeline, now);
    c45_classify(seer->tree, &example, usual);
    enum presence present = timeline->states[now];
    double lead = (double)(target - now);
    double days = (double)MAX(seer->known_steps, 1) / STEPS_PER_DAY;
    double trust = lead / (lead + DOUBT_STEP_DAYS / days * (seer->error + 0.5 / days));
    double off = carry_over(present == PRESENCE_OFF, usual[PRESENCE_OFF], chances[PRESENCE_OFF],
                            exp2(-lead / OFF_HALF_LIFE_STEPS), trust);
    double busy = present == PRESENCE_OFF
                      ? busy_if_on(chances)
                      : carry_over(present == PRESENCE_BUSY, busy_if_on(usual), busy_if_on(chances),
                                   exp2(-lead / BUSY_HALF_LIFE_STEPS), trust);
    chances[PRESENCE_OFF] = off;
    chances[PRESENCE_BUSY] = (1 - off) * busy;
    chances[PRESENCE_AVAILABLE] = (1 - off) * (1 - busy);
    likeliest = present;
    for (enum presence state = 0; state < PRESENCE_UNKNOWN; state++)
        likeliest = chances[state] > chances[likeliest] ? state : likeliest;
    return likeliest;
}

struct risk availability_risk(const struct seer *seer, const struct timeline *timeline, size_t now,
                              size_t steps)
{
    struct risk risk = {0};
    if (seer->known_steps < LEAST_HISTORY_STEPS || timeline->states[now] >= PRESENCE_OFF)
        return risk;
    double busy = 0;
    double off = 0;
    /* Work is held up from the first absence on, so each step counts with the worst so far. */
    for (size_t lead = 1; lead <= steps; lead++) {
        double chances[MOST_CLASSES];
        availability_forecast(seer, timeline, now, now + lead, chances);
        busy = fmax(busy, chances[PRESENCE_BUSY]);
        off = fmax(off, chances[PRESENCE_OFF]);
        risk.busy += busy / (double)steps;
        risk.off += off / (double)steps;
    }
    /* An owner who is there now is in the load already. */
    risk.busy = timeline->states[now] == PRESENCE_BUSY ? 0 : risk.busy;
    return risk;
}

struct accuracy availability_score(const struct seer *seer, const struct timeline *timeline, size_t first,
                                   size_t lead)
{
    const uint8_t *states = timeline->states;
    enum presence commonest = PRESENCE_AVAILABLE;
    for (enum presence state = PRESENCE_BUSY; state < PRESENCE_UNKNOWN; state++)
        if (timeline_metrics(states, first, state).count > timeline_metrics(states, first, commonest).count)
            commonest = state;
    struct accuracy right = {0};
    for (size_t now = first; now + lead < timeline->count; now++) {
        if (states[now] == PRESENCE_UNKNOWN || states[now + lead] == PRESENCE_UNKNOWN)
            continue;
        right.count++;
        right.tree += availability_forecast(seer, timeline, now, now + lead, (double[MOST_CLASSES]){0}) ==
                      states[now + lead];
        right.same_as_now += states[now] == states[now + lead];
        right.commonest += commonest == states[now + lead];
    }
    double count = (double)right.count;
    return (struct accuracy){right.count, right.tree / count, right.same_as_now / count,
                             right.commonest / count};
}

size_t availability_middle(const struct timeline *timeline)
{
    size_t step = 0;
    for (size_t left = count_known(timeline, timeline->count) / 2; left > 0; step++)
        left -= timeline->states[step] != PRESENCE_UNKNOWN;
    return step;
}
