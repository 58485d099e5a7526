/* One task on this host: what it asks of the CPU, and whether it may move. */
#ifndef PVMLB_LBD_TASK_H
#define PVMLB_LBD_TASK_H

#include "policy/node.h"
#include "wire/task_page.h"

#include <jansson.h>
#include <limits.h>
#include <sys/queue.h>

struct task {
    LIST_ENTRY(task) link;
    struct task_page *page;
    int fd;
    char file[NAME_MAX + 1];
    char *name;
    enum policy policy;
    bool may_migrate; /* by the configuration, like the next */
    bool takes_turns;
    bool is_dry;
    int noted_host;
    double required_bytes;
    int failures;      /* of orders to move it */
    char failure[128]; /* why the last of them failed */
    int restorer_pid;  /* of a visitor, whose page has no pid until it has arrived */
    bool was_here;
    int thread_count;
    struct watch watch;
    double sampled_cpu_s; /* of the process here */
    double sampled_s;
    double sampled_calls;
    uint64_t sampled_polls;
    double recent_calls; /* these two fade together */
    double recent_cpu_s;
    double image_bytes;     /* at its last survey or move */
    uint32_t seen_obstacle; /* enum move_outcome */
    double surveyed_s;
    double surveyed_cpu_s;
    uint32_t trips_seen;
    int setbacks;
    double held_until_s; /* not offered before then */
};

bool task_is_alive(const struct task *task);
/* False for a deputy. */
bool task_is_here(const struct task *task);
/* Looks up its program's settings. */
void task_configure(struct task *task);
double task_image_bytes(const struct task *task);
/* As in wire/task_row.h. */
json_t *task_as_row(const struct task *task, bool is_moving);

void task_note_whereabouts(struct task *task, double now_s);
/* CPUS is the host's capacity. */
void task_sample(struct task *task, double cpus, double now_s);

/* Why no move is to be tried, or NULL. */
const char *task_prohibition(const struct task *task);
/* Reads its size and mappings, which is slow. False if it has not run since the last time. */
bool task_survey(struct task *task, double now_s);
/* Why a move would fail, as of the last survey; or NULL. */
const char *task_obstacle(const struct task *task);
/* With POLICY_STATIC unless it runs here and may be moved now. Without image_bytes, which take longer to
 * find. */
struct candidate task_as_candidate(const struct task *task, double now_s);
/* Keeps the policy from choosing it for a while, and for longer each time. */
void task_hold_back(struct task *task, double now_s);

/* Sends a tick to a task that is in a wait which that does not disturb. */
void task_poke(struct task *task);

#endif
