#include "sense/runqueue.h"

#include "base/base.h"
#include "sense/procfs.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

struct process {
    int pid;
    bool was_runnable;
    bool is_new;
    bool was_ours;
    double cpu_s;
};

struct runqueue {
    struct process *processes; /* by pid, as /proc lists them */
    size_t count;
    long newest_pid;
    int spawner;
    bool sees_kernel_threads; /* if so, no process is hidden from us */
};

struct tally {
    const struct capacity *capacity;
    double own_weight;
    int visible;    /* every runnable thread, whoever's and wherever */
    double sharing; /* those on our cores, under our quota if there is one */
    double beside;  /* those on our cores, outside our quota */
};

struct runqueue *runqueue_create(int spawner)
{
    struct runqueue *queue = allocate(1, sizeof *queue);
    char text[1024];
    struct thread_state state;
    queue->spawner = spawner;
    queue->sees_kernel_threads =
        procfs_read(text, sizeof text, "/proc/2/stat") && procfs_parse_stat(text, &state) && state.is_kernel;
    return queue;
}

void runqueue_destroy(struct runqueue *queue)
{
    if (queue)
        free(queue->processes);
    free(queue);
}

static int next_number(DIR *folder)
{
    for (struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            return (int)strtol(entry->d_name, NULL, 10);
    return 0;
}

static void list_processes(struct runqueue *queue)
{
    DIR *proc = opendir("/proc");
    size_t room = queue->count + 64;
    struct process *listed = allocate(room, sizeof *listed);
    size_t count = 0;
    size_t old = 0;
    for (int pid = 0; (pid = next_number(proc));) {
        while (old < queue->count && queue->processes[old].pid < pid)
            old++;
        if (count == room)
            listed = must(reallocarray(listed, room *= 2, sizeof *listed));
        bool known = old < queue->count && queue->processes[old].pid == pid;
        listed[count++] =
            known ? queue->processes[old]
                  : (struct process){.pid = pid, .was_runnable = true, .is_new = queue->count > 0};
    }
    if (proc)
        closedir(proc);
    free(queue->processes);
    queue->processes = listed;
    queue->count = count;
}

/* Adds a thread's claim on our cores to *WEIGHT. */
static struct thread_state weigh_thread(int pid, int thread, struct tally *tally, double *weight)
{
    char text[1024];
    struct thread_state state;
    if (!procfs_read(text, sizeof text, "/proc/%d/task/%d/stat", pid, thread) ||
        !procfs_parse_stat(text, &state))
        return (struct thread_state){0};
    tally->visible += state.runnable;
    /* A thread of higher priority takes more, but is usually brief, and never takes more than one core. */
    if (state.runnable && CPU_ISSET((size_t)state.cpu, &tally->capacity->cores))
        *weight += fmin(1, state.weight / tally->own_weight);
    return state;
}

static double weigh_process(int pid, struct tally *tally, int *parent)
{
    double weight = 0;
    struct thread_state first = weigh_thread(pid, pid, tally, &weight);
    if (first.thread_count > 1) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/task", pid);
        DIR *threads = opendir(path);
        for (int thread = 0; (thread = next_number(threads));)
            if (thread != pid)
                weigh_thread(pid, thread, tally, &weight);
        if (threads)
            closedir(threads);
    }
    *parent = first.parent;
    return weight;
}

double runqueue_sample(struct runqueue *queue, const struct capacity *capacity,
                       bool (*is_ours)(int pid, void *context), void *context)
{
    /* 0.10 0.20 0.30 running/threads newest_pid */
    char loadavg[128];
    procfs_read(loadavg, sizeof loadavg, "/proc/loadavg");
    long figures[5] = {0};
    char *rest = loadavg;
    for (size_t i = 0; i < COUNT_OF(figures) && rest; i++)
        figures[i] = strtol(strsep(&rest, " "), NULL, 10);
    if (figures[4] != queue->newest_pid || figures[4] == 0)
        list_processes(queue);
    queue->newest_pid = figures[4];

    int self = getpid();
    int cores = CPU_COUNT(&capacity->cores);
    bool has_quota = capacity->quota.cpus < cores;
    struct tally tally = {.capacity = capacity, .own_weight = pow(1.25, -getpriority(PRIO_PROCESS, 0))};
    for (struct process *process = queue->processes; process < queue->processes + queue->count; process++) {
        double cpu_s = procfs_cpu_s(process->pid);
        if (cpu_s == process->cpu_s && !process->was_runnable)
            continue;
        int visible_before = tally.visible;
        int parent = 0;
        double weight = weigh_process(process->pid, &tally, &parent);
        bool is_in_passing = process->was_ours || (process->is_new && parent > 0 && parent == queue->spawner);
        process->cpu_s = cpu_s;
        process->was_runnable = tally.visible > visible_before;
        process->is_new = false;
        process->was_ours = process->pid == self || is_ours(process->pid, context);
        if (weight == 0 || process->was_ours || is_in_passing)
            continue;
        if (!has_quota || cgroup_shares_quota("/proc", process->pid, &capacity->quota))
            tally.sharing += weight;
        else
            tally.beside += weight;
    }
    /* Threads outside our quota matter only once they have filled the cores that it leaves free. */
    if (has_quota)
        return tally.sharing + fmax(0, tally.beside - (cores - capacity->cpus));
    /* A container that may use the whole machine competes with processes that it cannot see. */
    bool others_hidden = !queue->sees_kernel_threads && cores == sysconf(_SC_NPROCESSORS_ONLN);
    return tally.sharing + (others_hidden ? fmax(0, (double)(figures[3] - tally.visible)) : 0);
}
