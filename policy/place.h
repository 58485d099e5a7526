/* Where new tasks go. */
#ifndef PVMLB_POLICY_PLACE_H
#define PVMLB_POLICY_PLACE_H

#include "policy/hosts.h"

enum {
    PVMD_TASK_LIMIT = 450, /* pvmd runs out of descriptors and dies at about 510 */
    MOST_PLACED_TASKS = 1 << 20,
};

struct needs {
    enum policy policy;
    double bytes;   /* of free memory, for each task */
    bool is_choosy; /* hosts that PVM would use have been disallowed */
};

/* Gives each task to the allowed host where it would run fastest, charges it there, and fills in COUNTS.
 * A host without a daemon counts as an average one, and a silent or drained host gets none. A policy that
 * leaves placement to PVM gets an even split where PVM would use a host that is unfit. False, with nothing
 * charged, if it is left to PVM: by the policy, or because nothing is known or the tasks do not fit. */
bool place_tasks(struct hosts *hosts, struct needs needs, int task_count, const struct hook_host *choices,
                 int choice_count, int32_t *counts, double now_s);

#endif
