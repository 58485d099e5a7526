/* The outside load: runnable threads that compete with our tasks for this host's capacity.
 *
 * In a container the kernel's own count covers the whole machine and misses throttled threads, so they are
 * counted one by one. Only a process that has used CPU since the last sample is looked at closely. */
#ifndef PVMLB_SENSE_RUNQUEUE_H
#define PVMLB_SENSE_RUNQUEUE_H

#include "sense/host.h"

struct runqueue;

/* A task is not claimed yet as it starts, and no longer as it ends, but must not pass for outside load then.
 * So a new child of SPAWNER, if that is not 0, is left out of one sample, as is a process that was claimed.
 */
struct runqueue *runqueue_create(int spawner);
void runqueue_destroy(struct runqueue *queue);

/* Leaves out this process, and those that IS_OURS claims. A niced thread counts for its smaller share. */
double runqueue_sample(struct runqueue *queue, const struct capacity *capacity,
                       bool (*is_ours)(int pid, void *context), void *context);

#endif
