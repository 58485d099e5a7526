#include "sense/host.h"

#include "sense/procfs.h"

#include <math.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

void host_read_capacity(struct capacity *capacity)
{
    CPU_ZERO(&capacity->cores);
    if (sched_getaffinity(0, sizeof capacity->cores, &capacity->cores) != 0)
        for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) /* There are more CPUs than a set holds. */
            CPU_SET(cpu, &capacity->cores);
    cgroup_cpu_quota("/proc", &capacity->quota);
    capacity->cpus = fmin(CPU_COUNT(&capacity->cores), capacity->quota.cpus);
}

static double thread_cpu_s(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

double host_measure_speed(void)
{
    enum { TRIES = 8, STEPS = 20000 };
    static volatile uint64_t seed = 1;
    double best_s = INFINITY;
    for (int try = 0; try < TRIES; try++) {
        double start_s = thread_cpu_s();
        uint64_t whole = seed;
        double real = 1;
        for (int step = 0; step < STEPS; step++) {
            whole = (whole ^ whole >> 31) * UINT64_C(0x2545f4914f6cdd1d) + whole % 1009;
            real = real * 0.5 + (double)(whole & 255);
        }
        seed = whole + (uint64_t)real;
        best_s = fmin(best_s, thread_cpu_s() - start_s);
    }
    return STEPS / fmax(best_s, 1e-6) / 1e9;
}

double host_free_memory_bytes(void)
{
    char text[4096];
    procfs_read(text, sizeof text, "/proc/meminfo");
    return fmin(procfs_field(text, "MemAvailable:", 0) * 1024, cgroup_free_memory("/proc"));
}
