/* The job that bench/schedule times: a plain PVM program.
 *
 *   workload static|pinned|farm|lockstep MEGABYTES COST...
 *   workload rate
 *
 * A cost is in millions of iterations. static: one task for each cost. pinned: the same, dealt over the hosts
 * by name. farm: one worker for each host takes the costs one by one. lockstep: one task for each cost, in
 * rounds that end with a ring exchange and a barrier. Every task keeps MEGABYTES of heap, which go into the
 * checksum. It prints that, the time, and the CPU seconds of all the work. "rate" prints the millions of
 * iterations in a CPU second. */
#include "tests/programs/support.h"

enum { TAG_WORK = 1, TAG_RESULT, TAG_RING, ROUNDS = 40, MOST_TASKS = 1024, WORDS_PER_MEGABYTE = 131072 };

static uint64_t step(uint64_t x)
{
    return (x ^ x >> 29) * 0x9e3779b97f4a7c15U + 1;
}

static uint64_t iterate(uint64_t x, double millions)
{
    for (long i = (long)(millions * 1e6); i > 0; i--)
        x = step(x);
    return x;
}

static bool has_shape(const char *shape)
{
    return strcmp(scenario_arguments[-1], shape) == 0;
}

static double cost_of(int job)
{
    return strtod(scenario_arguments[1 + job], NULL);
}

static uint64_t keep_step(int job)
{
    int *tids = NULL;
    int count = pvm_siblings(&tids);
    uint64_t x = (uint64_t)job;
    REQUIRE(pvm_joingroup("workload") >= 0);
    for (int round = 0; round < ROUNDS; round++) {
        send_int(tids[(job + 1) % count], TAG_RING, (int)iterate(x, cost_of(job) / ROUNDS));
        x = (uint64_t)receive_int(tids[(job + count - 1) % count], TAG_RING);
        REQUIRE(pvm_barrier("workload", count) == 0);
    }
    pvm_lvgroup("workload");
    return x;
}

static uint64_t *make_heap(size_t words)
{
    uint64_t *heap = malloc(words * sizeof *heap + 1);
    REQUIRE(heap);
    for (size_t i = 0; i < words; i++)
        heap[i] = step(step(i));
    return heap;
}

static void work(void)
{
    size_t words = (size_t)strtol(scenario_arguments[0], NULL, 10) * WORDS_PER_MEGABYTE;
    uint64_t *heap = make_heap(words);
    double told_cpu_s = 0;
    for (int job = 0; (job = receive_int(pvm_parent(), TAG_WORK)) >= 0;) {
        uint64_t x = has_shape("lockstep") ? keep_step(job) : iterate((uint64_t)job, cost_of(job));
        for (size_t i = 0; i < words; i++)
            x += heap[i] * (i | 1);
        double result[] = {(uint32_t)(x ^ x >> 32), seconds_on(CLOCK_PROCESS_CPUTIME_ID) - told_cpu_s};
        told_cpu_s += result[1];
        REQUIRE(pvm_psend(pvm_parent(), TAG_RESULT, result, 2, PVM_DOUBLE) == 0);
    }
    free(heap);
}

static void lead(void)
{
    double start_s = seconds_on(CLOCK_MONOTONIC);
    int tids[MOST_TASKS] = {0};
    int jobs = 0;
    int host_count = 0;
    struct pvmhostinfo *hosts = NULL;
    while (jobs < MOST_TASKS && scenario_arguments[1 + jobs])
        jobs++;
    REQUIRE(pvm_config(&host_count, NULL, &hosts) == 0);
    int count = has_shape("farm") && host_count < jobs ? host_count : jobs;
    for (int i = 0; i < count && has_shape("pinned"); i++)
        spawn_copies(1, tids + i, hosts[i % host_count].hi_name);
    if (!has_shape("pinned"))
        spawn_copies(count, tids, NULL);

    uint32_t checksum = 0;
    double cpu_s = 0;
    for (int job = 0; job < count; job++)
        send_int(tids[job], TAG_WORK, job);
    for (int next = count; next < jobs + count; next++) {
        int sender = 0;
        double result[2] = {0};
        REQUIRE(pvm_precv(-1, TAG_RESULT, result, 2, PVM_DOUBLE, &sender, NULL, NULL) == 0);
        checksum += (uint32_t)result[0];
        cpu_s += result[1];
        send_int(sender, TAG_WORK, next < jobs ? next : -1);
    }
    printf("checksum %08x seconds %.3f cpu %.3f\n", checksum, seconds_on(CLOCK_MONOTONIC) - start_s, cpu_s);
}

static void run_job(void)
{
    (pvm_parent() > 0 ? work : lead)();
}

int main(int argc, char **argv)
{
    static const struct scenario shapes[] = {
        {"static", run_job}, {"pinned", run_job}, {"farm", run_job}, {"lockstep", run_job}, {0}};
    if (argc > 2)
        return run_scenario(argv, shapes);
    double start_s = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    volatile uint64_t sink = iterate((uint64_t)argc, 400);
    printf("%.1f\n", 400 / (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start_s));
    return sink == 0;
}
