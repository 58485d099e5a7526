/* One of our own tasks, as the kernel sees it. */
#ifndef PVMLB_SENSE_PROCESS_H
#define PVMLB_SENSE_PROCESS_H

#include <stdbool.h>

struct process_state {
    bool runnable;
    int thread_count;
    double cpu_s;
};

bool process_read(int pid, struct process_state *state);

/* About how much its image would hold: what is in use of its own memory, and of its files. */
double process_image_bytes(int pid);

/* The reads and writes that it has made. */
double process_io_calls(int pid);

#endif
