/* What a task and its host's daemon say to each other: one request and its answer per connection to a
 * SOCK_SEQPACKET socket. Both are on one host, so structures travel as they are. */
#ifndef PVMLB_WIRE_HOOK_PROTOCOL_H
#define PVMLB_WIRE_HOOK_PROTOCOL_H

#include <stdint.h>

enum {
    /* Covers every message, page and image. Parts that differ in it do not work together. */
    PROTOCOL_VERSION = 2,
    MAX_HOSTS = 4095, /* PVM's own limit */
    TID_HOST_SHIFT = 18,
    HOOK_PATIENCE_MS = 350,
    WAKE_PATIENCE_S = 4000, /* above the time-outs of a suspend and a resume together */
    VACATE_PATIENCE_S = 30,
};

/* How `pvmlb run` instructs the hook. */
#define ENV_POLICY "PVMLB_POLICY" /* the job's policy, where it is not the cluster's */
#define DRY_RUN_MARK '?'          /* before that, for a job whose decisions are only logged */
#define ENV_BESIDE "PVMLB_BESIDE" /* the program's folder, if pvmd was started to look there */
#define ENV_LACKING                                                                                          \
    "PVMLB_LACKING"             /* hosts where no daemon would start, which may not have the hook either */
#define ENV_FRESH "PVMLB_FRESH" /* no pvmd ran before this job; holds the configuration's path or "" */

#define NO_SUCH_TASK "there is no such task under pvmlb; see `pvmlb ps`"

/* A host is known by the host field of its tids, 1 for the master. */
static inline int host_of_tid(int tid)
{
    return tid >> TID_HOST_SHIFT & MAX_HOSTS;
}

enum hook_request_kind {
    HOOK_PLACE = 1, /* answered by an int32_t for each host of the request: how many tasks go there */
    HOOK_COLLECT,   /* answered by struct hook_order, then reported on by struct move_report */
    HOOK_CLAIM,     /* answered by an int32_t, the host's number, once it is awake */
    HOOK_VACATE,    /* answered by an int32_t once the host's visitors have gone home */
};

struct hook_host {
    uint16_t host;
    uint16_t allowed;
};

struct hook_request {
    uint32_t version;
    uint32_t kind;
    char policy[16];
    char name[256];     /* of the program to be spawned, without its folder; or of a host */
    int32_t task_count; /* 0 only passes on the hosts, and gets no answer */
    int32_t claimed;    /* the host's number, if it has no name here. With neither, all hosts are claimed. */
    int32_t host_count; /* so many struct hook_host follow */
};

/* As /proc/PID/maps gives it at the task's home. */
struct file_id {
    uint32_t major;
    uint32_t minor;
    uint64_t inode;
};

enum { MOST_HELD_FILES = 64 };

/* The task's files of which the target has shown that it holds the same bytes. */
struct held_files {
    uint64_t count;
    struct file_id ids[MOST_HELD_FILES];
};

/* Comes with a socket to a waiting restorer, unless the task is to go home. */
struct hook_order {
    int64_t host;
    struct held_files held;
};

struct move_report {
    uint32_t outcome; /* enum move_outcome */
    uint32_t unused;
    uint64_t image_bytes;
    int64_t frozen_ns;
};

#endif
