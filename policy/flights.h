/* Choosing moves, and keeping account of them until they are over. The dispatcher and a group's nodes both
 * do. */
#ifndef PVMLB_POLICY_FLIGHTS_H
#define PVMLB_POLICY_FLIGHTS_H

#include "policy/hosts.h"
#include "policy/worth.h"

#include <sys/queue.h>

/* Relief is from a heavy host to a light one. A recall brings a chatty task home. */
enum cause { CAUSE_RELIEF, CAUSE_TURN, CAUSE_RECALL, CAUSE_DRAIN, CAUSE_USER };

struct move {
    int tid;
    int from;
    int to;
    double image_bytes;
    double credit_s; /* by which its progress on the target will exceed its CPU time */
    enum cause cause;
    struct worth worth;
};

enum move_ending { MOVE_ARRIVED, MOVE_TASK_STAYED, MOVE_TARGET_FAILED };

struct move_end {
    int tid;
    enum move_ending ending;
    double image_bytes;
    double frozen_s; /* for which an arrived task was on its way */
};

/* The best of the moves that have been weighed. All zero, none is worth making. */
struct choice {
    struct host *source;
    struct host *target;
    struct offer *offer;
    struct candidate *task;
    enum cause cause;
    struct prospect prospect;
    struct worth worth;
    double gain_s;
};

/* All zero but for HOSTS, it is empty. */
struct flights {
    struct hosts *hosts;
    LIST_HEAD(, flight) list;
    double link_correction; /* the logarithm of what moves have achieved over what the hosts measured */
};

/* MOVE has its source, target, offer, task and cause, and says in its prospect whether tasks may take turns.
 * Replaces BEST if it is better. False if the task does not fit there. */
bool flights_weigh(const struct flights *flights, struct choice move, struct choice *best, double now_s);
/* Charges both hosts, and takes the task out of the offer. */
struct move flights_launch(struct flights *flights, const struct choice *choice, double now_s);
void flights_end(struct flights *flights, const struct move_end *end, double now_s);
/* With INFINITY, frees everything. */
void flights_expire(struct flights *flights, double now_s);
/* Takes out the tasks that are moving, or have just moved or failed to. */
void flights_screen(const struct flights *flights, const struct host *source, struct offer *offer);

#endif
