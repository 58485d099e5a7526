/* The tasks on this host, known by their pages: those at home, deputies, and visitors. */
#ifndef PVMLB_LBD_TASKS_H
#define PVMLB_LBD_TASKS_H

#include "policy/policy.h"
#include "wire/task_page.h"

#include <jansson.h>
#include <limits.h>
#include <sys/queue.h>

struct task {
    LIST_ENTRY(task) link;
    struct task_page *page;
    int fd;
    char file[NAME_MAX + 1];
    bool was_here;
    int thread_count;
    double demand;
    double sampled_cpu_s; /* of the process here */
    double sampled_s;
    double sampled_calls;
    double recent_calls; /* these two fade together */
    double recent_cpu_s;
    double image_bytes; /* at its last move */
    uint32_t trips_seen;
    int setbacks;
    double held_until_s; /* not offered before then */
};

LIST_HEAD(task_list, task);
extern struct task_list tasks;

void tasks_start(void);
/* Notices tasks that have come or gone. */
void tasks_rescan(void);
/* Measures each task. CPUS is the host's capacity. */
void tasks_sample(double cpus, double now_s);
/* Fills in the part of a report that is about our tasks. */
void tasks_summarise(struct report *report, double now_s);
void tasks_remove_dead_pages(void);
/* Tells every visitor to go home. Returns how many tasks are still visiting here, or away from here. */
int tasks_evict_visitors(void);

/* Among those whose home is here. */
struct task *tasks_find(int tid);
bool tasks_own_process(int pid, void *unused);

/* Why it cannot move, or NULL. */
const char *task_obstacle(const struct task *task);
/* False unless it runs here, and the policy may move it now. */
bool task_as_candidate(const struct task *task, struct candidate *candidate, double now_s);
/* Keeps the policy from choosing it for a while, and for longer each time. */
void task_hold_back(struct task *task, double now_s);
/* Sends a tick to a task that is in a wait which that does not disturb. */
void task_poke(struct task *task);
json_t *task_describe(const struct task *task);

#endif
