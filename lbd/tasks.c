#include "lbd/tasks.h"

#include "lbd/daemon.h"
#include "lbd/drain.h"
#include "lbd/journal.h"
#include "lbd/monitor.h"
#include "lbd/newcomers.h"
#include "sense/process.h"
#include "wire/rundir.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SURVEY_PERIOD_S 5.0

struct task_list tasks;
static int arrivals;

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
    *task = (struct task){.page = page,
                          .fd = fd,
                          .thread_count = 1,
                          .watch = {.demand = page->spawned, .credit_s = page->credit_s},
                          .was_here = true};
    snprintf(task->file, sizeof task->file, "%s", file);
    char text[sizeof page->name + 1] = "";
    task->name = printable(memcpy(text, page->name, sizeof page->name));
    task_configure(task);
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
        if (task_is_alive(task))
            continue;
        if (fstat(task->fd, &status) == 0 && status.st_nlink > 0)
            unlink(rundir_path(task->file).text);
        if (!task->page->visitor) {
            task_note_whereabouts(task, monotonic_s());
            journal_whereabouts(task->page->tid, task->name, 0);
            newcomers_excuse_child();
        }
        LIST_REMOVE(task, link);
        munmap(task->page, TASK_PAGE_BYTES);
        close(task->fd);
        free(task->name);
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
    const struct task *newest = LIST_FIRST(&tasks);
    DIR *folder = opendir(rundir_path("").text);
    for (struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        consider(entry->d_name);
    if (folder)
        closedir(folder);
    if (LIST_FIRST(&tasks) != newest)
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

void tasks_sample(double cpus, double now_s)
{
    int surveys = 0;
    struct task *task = NULL;
    LIST_FOREACH (task, &tasks, link) {
        task_sample(task, cpus, now_s);
        if (surveys < SURVEYS_AT_ONCE && now_s - task->surveyed_s > SURVEY_PERIOD_S)
            surveys += task_survey(task, now_s);
    }
}

void tasks_summarise(struct node *node, double now_s)
{
    struct task *task = NULL;
    node_clear_tasks(node);
    node->report.arrivals = arrivals;
    node->report.is_drained = drain_reason() != NULL;
    LIST_FOREACH (task, &tasks, link) {
        task_note_whereabouts(task, now_s);
        node->report.homed += !task->page->visitor;
        node->report.tasks += task_is_here(task) && task->page->spawned;
        struct candidate candidate = task_as_candidate(task, now_s);
        if (task_is_here(task))
            node_count_task(node, &task->watch, &candidate, task->page->visitor, task->takes_turns);
    }
}

double tasks_memory_bytes(void)
{
    double bytes = 0;
    struct task *task = NULL;
    LIST_FOREACH (task, &tasks, link)
        bytes += task_is_here(task) ? task->image_bytes : 0;
    return bytes;
}

int tasks_evict_visitors(void)
{
    int displaced = 0;
    struct task *task = NULL;
    tasks_rescan();
    LIST_FOREACH (task, &tasks, link) {
        if (task->page->visitor)
            task->page->order = ORDER_PENDING;
        displaced += task->page->visitor || !task_is_here(task);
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

void tasks_note_restorer(int tid, int pid)
{
    struct task *task = NULL;
    tasks_rescan();
    LIST_FOREACH (task, &tasks, link) {
        if (task->page->visitor && task->page->tid == tid && task->page->pid == 0)
            task->restorer_pid = pid;
    }
}

bool tasks_own_process(int pid, void *unused)
{
    (void)unused;
    struct task *task = LIST_FIRST(&tasks);
    while (task && task->page->pid != pid && task->restorer_pid != pid)
        task = LIST_NEXT(task, link);
    return task != NULL;
}

bool tasks_pin(int tid, bool pinned)
{
    struct task *task = NULL;
    tasks_rescan();
    LIST_FOREACH (task, &tasks, link) {
        if (task->page->tid == tid)
            task->page->pinned = pinned;
    }
    return tasks_find(tid) != NULL;
}

json_t *tasks_list_unhooked(void)
{
    enum { MOST_CHILDREN = 1024 };
    int children[MOST_CHILDREN];
    json_t *list = json_array();
    for (size_t i = 0, count = process_children(self.pvmd_pid, children, MOST_CHILDREN); i < count; i++) {
        /* Some start our daemons, and some pvmd has only just forked. */
        if (tasks_own_process(children[i], NULL) || process_has_same_program(children[i], getpid()) ||
            process_has_same_program(children[i], self.pvmd_pid))
            continue;
        /* It has ended if it has no mapping. The hook is loaded before libc, and will soon enrol it. */
        struct process_mappings mappings = process_read_mappings(children[i], "");
        if (mappings.any && !mappings.hook && (mappings.libc || !mappings.loader))
            json_array_append_new(list, json_pack("{s:i,s:s}", "pid", children[i], "reason",
                                                  mappings.libc ? "it was not started under `pvmlb run`"
                                                                : "it is a fully static program"));
    }
    return list;
}
