#include "policy/place.h"

#include "base/base.h"

#include <math.h>
#include <stdlib.h>

/* Workers often wait until all have been spawned, so one that is idle now is likely to be busy soon. */
#define IDLE_TASK_WEIGHT 0.4

struct option {
    int choice;
    int room;
    struct power power;
    double runnable;
    double outside;
    double worth; /* of its speed, as a home and as a place to run */
};

/* Where hosts are nearly as good, the one with fewer of our tasks: workers that share out their work as they
 * go get more done if every host takes part. */
static double appeal(const struct option *option)
{
    double crowding = power_load(option->power, option->runnable - option->outside);
    return option->room > 0 ? option->worth * power_rate(option->power, option->runnable + 1) *
                                  (1 - 0.2 * fmin(1, crowding))
                            : -1;
}

static void sift_down(struct option *heap, int count, int at)
{
    for (int child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && appeal(&heap[child + 1]) > appeal(&heap[child]))
            child++;
        if (appeal(&heap[child]) <= appeal(&heap[at]))
            return;
        struct option parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static struct option option_of(const struct host *host, const struct needs *needs, bool goes_by_load,
                               double now_s)
{
    const struct report *report = &host->report;
    int promised = host_promised(host, now_s);
    double room = PVMD_TASK_LIMIT - report->homed;
    room = needs->bytes > 0 ? fmin(room, report->free_bytes / needs->bytes) : room;
    if (!goes_by_load)
        return (struct option){0, (int)room - promised, {1, 1}, report->tasks + promised, 0, 1};
    double idle = IDLE_TASK_WEIGHT * fmax(0, report->tasks - report->own - report->paused);
    return (struct option){0,
                           (int)room - promised,
                           report->power,
                           host_runnable(host, needs->policy, now_s) + idle,
                           report->outside[needs->policy],
                           risk_discount(report->risk, false) * fmax(0.01, 1 - report->risk.off)};
}

static int list_options(const struct hosts *hosts, const struct needs *needs, const struct hook_host *choices,
                        int choice_count, struct option *options, double now_s)
{
    struct option sum = {0};
    int count = 0;
    bool goes_by_load =
        (int)needs->policy < DISPATCHED_POLICIES && hosts->tuning.protocol != PROTOCOL_PUBLISHED;
    bool is_restricted = needs->is_choosy || needs->bytes > 0;
    for (int i = 0; i < choice_count; i++) {
        const struct host *host = &hosts->at[choices[i].host];
        is_restricted |= choices[i].allowed && host->report.is_drained;
        if (!choices[i].allowed || !host_is_live(host, now_s) || host->report.is_drained)
            continue;
        options[count] = option_of(host, needs, goes_by_load, now_s);
        options[count].choice = i;
        sum.power.cpus += options[count].power.cpus;
        sum.power.speed += options[count].power.speed;
        sum.worth += options[count].worth;
        sum.runnable += options[count++].runnable - host_promised(host, now_s);
    }
    if (!goes_by_load && !is_restricted)
        return 0;
    int known = count;
    for (int i = 0; i < choice_count && known > 0; i++) {
        const struct host *host = &hosts->at[choices[i].host];
        int promised = host_promised(host, now_s);
        if (choices[i].allowed && !host->has_reported)
            options[count++] = (struct option){i,
                                               PVMD_TASK_LIMIT - promised,
                                               {sum.power.cpus / known, sum.power.speed / known},
                                               sum.runnable / known + promised,
                                               0,
                                               sum.worth / known};
    }
    return count;
}

bool place_tasks(struct hosts *hosts, struct needs needs, int task_count, const struct hook_host *choices,
                 int choice_count, int32_t *counts, double now_s)
{
    if (task_count > MOST_PLACED_TASKS)
        return false;
    struct option *heap = allocate((size_t)choice_count, sizeof *heap);
    int count = list_options(hosts, &needs, choices, choice_count, heap, now_s);
    for (int i = count / 2; i >= 0; i--)
        sift_down(heap, count, i);
    for (int i = 0; i < choice_count; i++)
        counts[i] = 0;
    for (; task_count > 0 && count > 0 && heap->room > 0; task_count--) {
        counts[heap->choice]++;
        heap->runnable++;
        heap->room--;
        sift_down(heap, count, 0);
    }
    free(heap);
    for (int i = 0; i < choice_count && task_count == 0; i++) {
        struct host *host = &hosts->at[choices[i].host];
        if (counts[i] > 0) {
            host->promised = host_promised(host, now_s) + counts[i];
            host->promised_s = now_s;
        }
    }
    return task_count == 0;
}
