#include "sense/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool procfs_read(char *text, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[got > 0 ? got : 0] = '\0';
    return got > 0;
}

double procfs_field(const char *text, const char *key, double missing)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return strtod(at + strlen(key), NULL);
    return missing;
}

bool procfs_parse_stat(const char *text, struct thread_state *state)
{
    /* Numbered as in proc(5). */
    enum {
        FIRST_NUMBER = 4,
        PARENT = 4,
        FLAGS = 9,
        NICE = 19,
        THREADS = 20,
        CPU = 39,
        POLICY = 41,
        KERNEL_THREAD = 0x200000
    };
    char *at = strrchr(text, ')'); /* The name may hold anything. */
    if (!at || strlen(at) < sizeof ") R")
        return false;
    state->runnable = at[2] == 'R';
    at += strlen(") R");
    long long fields[POLICY + 1] = {0};
    for (int i = FIRST_NUMBER; i <= POLICY; i++) {
        if (*at != ' ')
            return false;
        fields[i] = strtoll(at, &at, 10);
    }
    state->parent = (int)fields[PARENT];
    state->is_kernel = fields[FLAGS] & KERNEL_THREAD;
    state->thread_count = (int)fields[THREADS];
    state->cpu = (int)fields[CPU];
    /* The scheduler's own weights. */
    state->weight = fields[POLICY] == SCHED_IDLE ? 3.0 / 1024 : pow(1.25, (double)-fields[NICE]);
    return true;
}

double procfs_cpu_s(int pid)
{
    /* What clock_getcpuclockid returns, without the system call by which it checks the pid. */
    clockid_t clock = (clockid_t)(~(unsigned)pid << 3 | 2);
    struct timespec used;
    return clock_gettime(clock, &used) == 0 ? (double)used.tv_sec + (double)used.tv_nsec / 1e9 : -1;
}
