#include "lbd/tasks.h"

#include "lbd/daemon.h"
#include "lbd/monitor.h"
#include "sense/process.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEMAND_SMOOTHING 0.3
#define LEAST_MOVED_DEMAND 0.3
#define CALL_MEMORY 0.8
#define FIRST_HOLD_S 1.0
#define LONGEST_HOLD_S 600.0

struct task_list tasks;
static int arrivals;

static bool is_here(const struct task *task)
{
    return task->page->away_host == 0;
}

static bool is_locked(int fd)
{
    bool got = flock(fd, LOCK_SH | LOCK_NB) == 0;
    if (got)
        flock(fd, LOCK_UN);
    return !got;
}

static void adopt(const char *file)
{
    struct stat status;
    int fd = open(rundir_path(file).text, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return;
    bool whole = fstat(fd, &status) == 0 && status.st_size == TASK_PAGE_BYTES;
    struct task_page *page =
        whole ? mmap(NULL, TASK_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (page == MAP_FAILED) {
        close(fd);
        return;
    }
    struct task *task = allocate(1, sizeof *task);
    /* Until it has been seen, a spawned task is taken to have work, and one from a shell to be a master. */
    *task =
        (struct task){.page = page, .fd = fd, .thread_count = 1, .demand = page->spawned, .was_here = true};
    snprintf(task->file, sizeof task->file, "%s", file);
    task->trips_seen = page->trips;
    /* The last daemon may have left an order that nobody will now deliver. */
    if (!page->visitor)
        task_page_swap_order(page, ORDER_PENDING, ORDER_NONE);
    arrivals += page->spawned && !page->visitor;
    LIST_INSERT_HEAD(&tasks, task, link);
}

void tasks_remove_dead_pages(void)
{
    for (struct task *task = LIST_FIRST(&tasks), *next = NULL; task; task = next) {
        next = LIST_NEXT(task, link);
        struct stat status;
        if (is_locked(task->fd))
            continue;
        if (fstat(task->fd, &status) == 0 && status.st_nlink > 0)
            unlink(rundir_path(task->file).text);
        LIST_REMOVE(task, link);
        munmap(task->page, TASK_PAGE_BYTES);
        close(task->fd);
        free(task);
    }
}

static bool is_known(const char *file)
{
    struct task *task = LIST_FIRST(&tasks);
    while (task && strcmp(task->file, file) != 0)
        task = LIST_NEXT(task, link);
    return task != NULL;
}

static void consider(const char *file)
{
    if (strncmp(file, RUNDIR_TASK_PREFIX, strlen(RUNDIR_TASK_PREFIX)) == 0 && !is_known(file))
        adopt(file);
}

void tasks_rescan(void)
{
    tasks_remove_dead_pages(); /* first, since a new task may have the name of an old one */
    DIR *folder = opendir(rundir_path("").text);
    for (struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        consider(entry->d_name);
    if (folder)
        closedir(folder);
    tasks_remove_dead_pages();
}

static void on_settled(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    tasks_rescan();
    monitor_tasks_changed();
}

static void on_folder_changed(int fd, short what, void *settle)
{
    (void)what;
    /* The wait gathers a burst of spawns, and lets the lock of an ending task be released. */
    struct timeval wait = {0, 3000};
    char events[4096];
    if (read(fd, events, sizeof events) > 0 && !evtimer_pending(settle, NULL))
        evtimer_add(settle, &wait);
}

void tasks_start(void)
{
    /* Without inotify, changes are only seen at the next sample. */
    int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (inotify_add_watch(fd, rundir_path("").text, IN_MODIFY | IN_CLOSE_WRITE) >= 0) {
        struct event *settle = must(evtimer_new(self.events, on_settled, NULL));
        event_add(must(event_new(self.events, fd, EV_READ | EV_PERSIST, on_folder_changed, settle)), NULL);
    }
}

void task_hold_back(struct task *task, double now_s)
{
    task->held_until_s = now_s + fmin(ldexp(FIRST_HOLD_S, task->setbacks), LONGEST_HOLD_S);
    task->setbacks += task->setbacks < 16;
}

/* A task that has come home was busy where it was. */
static void note_whereabouts(struct task *task, double now_s)
{
    if (is_here(task) && !task->was_here) {
        task->demand = 1;
        task->sampled_s = 0;
    }
    task->was_here = is_here(task);
    if (task->trips_seen != task->page->trips)
        task_hold_back(task, now_s);
    task->trips_seen = task->page->trips;
}

static void sample(struct task *task, double cpus, double now_s)
{
    struct process_state state;
    if (task->page->pid == 0 || !is_here(task) || !process_read(task->page->pid, &state))
        return;
    double used_s = state.cpu_s - task->sampled_cpu_s;
    /* libpvm's reads and writes come with its waits, so they are not added to those. */
    double calls =
        used_s > 0 ? fmax((double)task->page->polls, process_io_calls(task->page->pid)) : task->sampled_calls;
    if (task->sampled_s > 0) {
        double used = used_s / (now_s - task->sampled_s) / fmin(1, cpus);
        double busy = fmin(state.thread_count, fmax(state.runnable, used));
        task->demand += DEMAND_SMOOTHING * (busy - task->demand);
        task->recent_calls = task->recent_calls * CALL_MEMORY + calls - task->sampled_calls;
        task->recent_cpu_s = task->recent_cpu_s * CALL_MEMORY + used_s;
    }
    task->thread_count = state.thread_count;
    task->sampled_cpu_s = state.cpu_s;
    task->sampled_calls = calls;
    task->sampled_s = now_s;
}

void tasks_sample(double cpus, double now_s)
{
    struct task *task = NULL;
    LIST_FOREACH (task, &tasks, link) {
        note_whereabouts(task, now_s);
        sample(task, cpus, now_s);
    }
}

static enum policy policy_of(const struct task *task)
{
    char name[sizeof task->page->policy + 1] = "";
    memcpy(name, task->page->policy, sizeof task->page->policy);
    int policy = choice_find(policy_names, name);
    return policy >= 0 ? policy : self.settings.policy;
}

const char *task_obstacle(const struct task *task)
{
    if (task->page->version != PROTOCOL_VERSION)
        return "it runs under another version of pvmlb";
    if (!self.settings.migration)
        return "migration.enabled is false";
    if (task->thread_count > 1)
        return move_outcome_text(MOVE_THREADS);
    return task->page->obstacle != MOVE_DONE ? move_outcome_text(task->page->obstacle) : NULL;
}

/* What stopped its last move may have passed, so it is tried again once it is no longer held back. */
static bool may_be_offered(const struct task *task, double now_s)
{
    return is_here(task) && task->page->pid != 0 && task->page->version == PROTOCOL_VERSION &&
           self.settings.migration && task->page->obstacle != MOVE_UNSUPPORTED && task->thread_count == 1 &&
           task->demand >= LEAST_MOVED_DEMAND && policy_of(task) != POLICY_STATIC &&
           now_s >= task->held_until_s;
}

static double cpu_s_of(const struct task *task)
{
    return fmax(0, task->sampled_cpu_s + (double)task->page->cpu_base_ns / 1e9);
}

bool task_as_candidate(const struct task *task, struct candidate *candidate, double now_s)
{
    if (!may_be_offered(task, now_s))
        return false;
    *candidate = (struct candidate){
        .tid = task->page->tid,
        .policy = policy_of(task),
        .demand = task->demand,
        .cpu_s = cpu_s_of(task),
        .image_bytes = process_image_bytes(task->page->pid),
        .calls_per_cpu_s = task->recent_calls / fmax(task->recent_cpu_s, 1e-3),
    };
    return true;
}

void tasks_summarise(struct report *report, double now_s)
{
    report->own = report->tasks = report->homed = 0;
    memset(report->movable, 0, sizeof report->movable);
    report->arrivals = arrivals;
    struct task *task = NULL;
    LIST_FOREACH (task, &tasks, link) {
        note_whereabouts(task, now_s);
        report->homed += !task->page->visitor;
        report->tasks += is_here(task) && task->page->spawned;
        report->own += is_here(task) ? task->demand : 0;
        if (may_be_offered(task, now_s))
            report->movable[policy_of(task)]++;
    }
}

int tasks_evict_visitors(void)
{
    int displaced = 0;
    struct task *task = NULL;
    tasks_rescan();
    LIST_FOREACH (task, &tasks, link) {
        if (task->page->visitor)
            task->page->order = ORDER_PENDING;
        displaced += task->page->visitor || !is_here(task);
    }
    return displaced;
}

struct task *tasks_find(int tid)
{
    struct task *task = LIST_FIRST(&tasks);
    while (task && (task->page->tid != tid || task->page->visitor))
        task = LIST_NEXT(task, link);
    return task;
}

bool tasks_own_process(int pid, void *unused)
{
    (void)unused;
    struct task *task = LIST_FIRST(&tasks);
    while (task && task->page->pid != pid)
        task = LIST_NEXT(task, link);
    return task != NULL;
}

void task_poke(struct task *task)
{
    uint32_t waiting = TASK_WAITING;
    if (is_locked(task->fd) && atomic_compare_exchange_strong(&task->page->wait, &waiting, TASK_POKED))
        tgkill(task->page->pid, task->page->pid, TICK_SIGNAL);
}

json_t *task_describe(const struct task *task)
{
    const struct task_page *page = task->page;
    char raw_name[sizeof page->name + 1] = "";
    memcpy(raw_name, page->name, sizeof page->name);
    char *name = printable(raw_name);
    json_t *description = json_pack("{s:i,s:s,s:i,s:i,s:s,s:s?}", "tid", page->tid, "name", name, "host",
                                    is_here(task) ? self.host : page->away_host, "moves", (int)page->moves,
                                    "policy", policy_names[policy_of(task)], "reason", task_obstacle(task));
    free(name);
    return description;
}
