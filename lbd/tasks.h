/* The tasks on this host, known by their pages: those at home, deputies, and visitors. */
#ifndef PVMLB_LBD_TASKS_H
#define PVMLB_LBD_TASKS_H

#include "lbd/task.h"

/* So that neither a sample nor a listing takes long on a crowded host. */
enum { SURVEYS_AT_ONCE = 8 };

LIST_HEAD(task_list, task);
extern struct task_list tasks;

void tasks_start(void);
/* Notices tasks that have come or gone. */
void tasks_rescan(void);
/* Measures each task. CPUS is the host's capacity. */
void tasks_sample(double cpus, double now_s);
/* Fills in the part of a report that is about our tasks. */
void tasks_summarise(struct node *node, double now_s);
double tasks_memory_bytes(void);
void tasks_remove_dead_pages(void);
/* Tells every visitor to go home. Returns how many tasks are still visiting here, or away from here. */
int tasks_evict_visitors(void);

/* pvmd's children that have no page: [{"pid", "reason"}]. Some may not be tasks at all. */
json_t *tasks_list_unhooked(void);
/* Applies to a visitor too. False unless the task's home is here. */
bool tasks_pin(int tid, bool pinned);

/* Among those whose home is here. */
struct task *tasks_find(int tid);
/* So that the work of receiving a visitor does not also count as outside load. */
void tasks_note_restorer(int tid, int pid);
bool tasks_own_process(int pid, void *unused);

#endif
