/* One of our own tasks, as the kernel sees it. */
#ifndef PVMLB_SENSE_PROCESS_H
#define PVMLB_SENSE_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

struct process_state {
    bool runnable;
    int thread_count;
    double cpu_s;
};

bool process_read(int pid, struct process_state *state);

/* About how much its image would hold: the memory in use, and all of any large mapped file. */
double process_image_bytes(int pid);

double process_resident_bytes(int pid);

/* Rises whenever it has waited for a child that ended. */
double process_faults_of_children(int pid);

/* By a signal, not by a debugger. */
bool process_is_stopped(int pid);

bool process_has_same_program(int pid, int other);

/* The reads and writes that it has made. */
double process_io_calls(int pid);

struct mapping {
    unsigned long bytes;
    bool writable;
    bool shared;
    unsigned major;
    unsigned minor;
    unsigned long inode;
    const char *path;
};

void process_each_mapping(int pid, void (*visit)(const struct mapping *mapping, void *context),
                          void *context);

struct process_mappings {
    bool any;
    bool loader;
    bool libc;
    bool hook;
    bool shared; /* of a kind that keeps it from moving */
};

/* The shared file OWN_PAGE does not count. */
struct process_mappings process_read_mappings(int pid, const char *own_page);

/* Of its main thread. Returns how many were stored. */
size_t process_children(int pid, int *children, size_t most);

#endif
