#include "lbd/task.h"

#include "lbd/daemon.h"
#include "lbd/drain.h"
#include "lbd/journal.h"
#include "lbd/messages.h"
#include "sense/process.h"
#include "sense/procfs.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>

#define CALL_MEMORY 0.8
#define MOST_POLLS_PER_S 1000.0
#define FIRST_HOLD_S 1.0
#define LONGEST_HOLD_S 600.0

bool task_is_here(const struct task *task)
{
    return task->page->away_host == 0;
}

bool task_is_alive(const struct task *task)
{
    bool got_lock = flock(task->fd, LOCK_SH | LOCK_NB) == 0;
    if (got_lock)
        flock(task->fd, LOCK_UN);
    return !got_lock;
}

void task_hold_back(struct task *task, double now_s)
{
    task->held_until_s = now_s + fmin(ldexp(FIRST_HOLD_S, task->setbacks), LONGEST_HOLD_S);
    task->setbacks += task->setbacks < 16;
}

/* A task that has come home was busy where it was. */
void task_note_whereabouts(struct task *task, double now_s)
{
    if (task_is_here(task) && !task->was_here) {
        task->watch.demand = 1;
        task->sampled_s = 0;
    }
    task->was_here = task_is_here(task);
    int host = task->page->away_host ? task->page->away_host : self.host;
    if (!task->page->visitor && host != task->noted_host)
        journal_whereabouts(task->page->tid, task->name, task->noted_host = host);
    if (task->trips_seen != task->page->trips)
        task_hold_back(task, now_s);
    task->trips_seen = task->page->trips;
}

void task_sample(struct task *task, double cpus, double now_s)
{
    struct process_state state;
    task_note_whereabouts(task, now_s);
    if (task->page->pid == 0 || !task_is_here(task) || !process_read(task->page->pid, &state))
        return;
    double used_s = state.cpu_s - task->sampled_cpu_s;
    /* libpvm's reads and writes come with its waits, so they are not added to those. */
    double calls =
        used_s > 0 ? fmax((double)task->page->calls, process_io_calls(task->page->pid)) : task->sampled_calls;
    if (task->sampled_s > 0) {
        watch_task(&task->watch, state.runnable, used_s / (now_s - task->sampled_s),
                   state.cpu_s + (double)task->page->cpu_base_ns / 1e9, cpus, state.thread_count);
        task->recent_calls =
            task->recent_calls * CALL_MEMORY + calls - task->sampled_calls +
            fmin((double)(task->page->polls - task->sampled_polls), used_s * MOST_POLLS_PER_S);
        task->recent_cpu_s = task->recent_cpu_s * CALL_MEMORY + used_s;
    }
    task->thread_count = state.thread_count;
    task->sampled_cpu_s = state.cpu_s;
    task->sampled_calls = calls;
    task->sampled_polls = task->page->polls;
    task->sampled_s = now_s;
}

void task_configure(struct task *task)
{
    struct settings settings = configuration_for(self.configuration, NULL, task->name);
    char asked[sizeof task->page->policy + 1] = "";
    task->policy = policy_as_asked(memcpy(asked, task->page->policy, sizeof task->page->policy),
                                   settings.policy, &task->is_dry);
    task->may_migrate = settings.migration;
    task->takes_turns = settings.turns;
    task->required_bytes = settings.required_mb * 1e6;
}

const char *task_prohibition(const struct task *task)
{
    if (task->page->version != PROTOCOL_VERSION)
        return "it runs under another version of pvmlb";
    if (task->page->pinned)
        return "it is pinned";
    if (!task->may_migrate)
        return "migration.enabled is false for it";
    return task->page->obstacle == MOVE_UNSUPPORTED ? move_outcome_text(MOVE_UNSUPPORTED) : NULL;
}

bool task_survey(struct task *task, double now_s)
{
    struct process_state state = {0};
    double cpu_s = procfs_cpu_s(task->page->pid);
    if (task->page->pid == 0 || cpu_s == task->surveyed_cpu_s)
        return false;
    task->surveyed_cpu_s = cpu_s;
    task->surveyed_s = now_s;
    task->image_bytes = task_image_bytes(task);
    task->seen_obstacle =
        process_read(task->page->pid, &state) && state.thread_count > 1 ? MOVE_THREADS
        : process_read_mappings(task->page->pid, strrchr(rundir_path(task->file).text, '/')).shared
            ? MOVE_SHARED_MEMORY
            : MOVE_DONE;
    return true;
}

const char *task_obstacle(const struct task *task)
{
    uint32_t obstacle = task->page->obstacle;
    /* These two can be seen from outside, so they are known before a move is tried, and once they pass. */
    if (task->seen_obstacle != MOVE_DONE || obstacle == MOVE_THREADS || obstacle == MOVE_SHARED_MEMORY)
        obstacle = task->seen_obstacle;
    return task_prohibition(task)  ? task_prohibition(task)
           : obstacle == MOVE_DONE ? NULL
                                   : move_outcome_text(obstacle);
}

/* A drain overrides the task's policy. An idle task costs the host only memory, so it goes only at the user's
 * word. */
static enum policy policy_to_move(const struct task *task)
{
    bool is_busy = task->watch.demand >= LEAST_MOVED_DEMAND;
    if (!drain_reason())
        return is_busy ? task->policy : POLICY_STATIC;
    return is_busy || task->page->visitor || (task->page->spawned && drain_is_by(DRAINER_USER))
               ? POLICY_CJD_HLP
               : POLICY_STATIC;
}

double task_image_bytes(const struct task *task)
{
    return task_is_here(task) ? process_image_bytes(task->page->pid) : task->image_bytes;
}

struct candidate task_as_candidate(const struct task *task, double now_s)
{
    /* What stopped its last move may have passed, so it is tried again once it is no longer held back. */
    if (!task_is_here(task) || task->page->pid == 0 || task->thread_count != 1 ||
        now_s < task->held_until_s || task_prohibition(task) || policy_to_move(task) == POLICY_STATIC)
        return (struct candidate){.policy = POLICY_STATIC};
    double cpu_s = fmax(0, procfs_cpu_s(task->page->pid) + (double)task->page->cpu_base_ns / 1e9);
    return (struct candidate){
        .tid = task->page->tid,
        .policy = policy_to_move(task),
        .required_bytes = task->required_bytes,
        .demand = task->watch.demand,
        .cpu_s = cpu_s,
        .progress_s = cpu_s + task->watch.credit_s,
        .calls_per_cpu_s = task->recent_calls / fmax(task->recent_cpu_s, 1e-3),
    };
}

void task_poke(struct task *task)
{
    uint32_t waiting = TASK_WAITING;
    if (task_is_alive(task) && atomic_compare_exchange_strong(&task->page->wait, &waiting, TASK_POKED))
        tgkill(task->page->pid, task->page->pid, TICK_SIGNAL);
}

json_t *task_as_row(const struct task *task, bool is_moving)
{
    const struct task_page *page = task->page;
    return json_pack("[i,s,i,i,i,s,I,s?,b,b,i,s*]", page->tid, task->name, self.host,
                     task_is_here(task) ? self.host : page->away_host, (int)page->moves,
                     policy_names[task->policy], (json_int_t)task->image_bytes, task_obstacle(task),
                     page->spawned, is_moving, task->failures, task->failures ? task->failure : NULL);
}
