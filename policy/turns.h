/* A job ends with its slowest task. So tasks that have got about equally far, and never wait for one another,
 * use every CPU that adds to their total, and take turns at the worse places.
 *
 * Each task's speed counts for more the further it is behind. A move is a turn if, counted so, the tasks at
 * both ends gain clearly more than they lose. The weights change only with progress, so no move is mirrored
 * until a task has fallen behind again, and that takes longer the older the tasks are and the more a move
 * costs. */
#ifndef PVMLB_POLICY_TURNS_H
#define PVMLB_POLICY_TURNS_H

#include "policy/worth.h"

/* The benefit of a move, given what it is worth to the task ALONE, and for how long the source's load is
 * trusted. */
double turns_benefit_s(const struct prospect *move, struct worth alone, double lasting_s);

/* Whether measured speeds differ by more than their error. If so, by what factor; else 1. */
double turns_speed_ratio(struct power from, struct power to);

#endif
