/* Reading the kernel's small text files. */
#ifndef PVMLB_SENSE_PROCFS_H
#define PVMLB_SENSE_PROCFS_H

#include <stdbool.h>
#include <stddef.h>

/* Reads as much as fits, as a string. FORMAT gives the path. */
bool procfs_read(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The number after KEY at the start of a line, or MISSING. */
double procfs_field(const char *text, const char *key, double missing);

struct thread_state {
    bool runnable;
    bool is_kernel;
    int parent;
    int thread_count;
    int cpu;
    double weight; /* its claim on a CPU, 1 for an ordinary process */
};

/* Parses /proc/PID/stat. */
bool procfs_parse_stat(const char *text, struct thread_state *state);

/* The CPU time of any process, in one system call. Negative if the process is gone. */
double procfs_cpu_s(int pid);

#endif
