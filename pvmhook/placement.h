/* Which hosts a spawn may use, and how many tasks the dispatcher wants on each. */
#ifndef PVMLB_PVMHOOK_PLACEMENT_H
#define PVMLB_PVMHOOK_PLACEMENT_H

#include "pvmhook/spawn_request.h"
#include "wire/hook_protocol.h"

struct placement {
    const char *program;
    int host_count;
    int allowed_count;
    struct hook_host *hosts;
    char **names;
    int32_t *task_counts;
};

/* Asks pvmd for its hosts. pvm_config would free the list that the program may still be walking. */
bool placement_read_hosts(struct placement *placement, const struct spawn_request *request);
/* Fills in TASK_COUNTS. False without a prompt answer, and for no tasks, which only tells the hosts. */
bool placement_ask(struct placement *placement, int task_count);
void placement_free(struct placement *placement);

#endif
