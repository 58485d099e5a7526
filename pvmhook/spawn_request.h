/* The request that pvm_spawn sends to pvmd, taken apart so that it can be sent again in pieces. */
#ifndef PVMLB_PVMHOOK_SPAWN_REQUEST_H
#define PVMLB_PVMHOOK_SPAWN_REQUEST_H

#include <stdbool.h>

struct text_list {
    int count;
    char **items;
};

struct spawn_request {
    char *file;
    int flags;
    char *where; /* a host or architecture, then perhaps ":folder" */
    int count;
    struct text_list arguments;
    int destinations[6]; /* of output and traces */
    struct text_list environment;
    int own_variables; /* so many are the program's, and the rest are the hook's */
};

/* Reads the active send buffer, and leaves both active buffers as they were. */
bool spawn_request_read(struct spawn_request *request);
/* Makes the new tasks load the hook, and follow this job's policy. */
bool spawn_request_add_hook(struct spawn_request *request);
/* Packs the request into a new buffer and makes that the send buffer. The old one is not freed. The hook
 * is left out if a task could start on a host that lacks it, where the loader would complain in its output.
 */
bool spawn_request_pack(const struct spawn_request *request);
bool spawn_request_names_a_host(const struct spawn_request *request);
void spawn_request_free(struct spawn_request *request);

#endif
