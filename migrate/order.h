/* An order from the home daemon to move, as the task or its deputy carries it out. */
#ifndef PVMLB_MIGRATE_ORDER_H
#define PVMLB_MIGRATE_ORDER_H

#include "migrate/link.h"
#include "wire/hook_protocol.h"
#include "wire/task_page.h"

/* A target that takes no byte for so long is given up, and the task stays where it is. */
enum { TRANSFER_PATIENCE_S = 10 };

struct order {
    int daemon_fd;
    int host;
    bool homeward;
    struct held_files held;
    int64_t started_ns;
    uint64_t image_bytes;
};

/* Takes the pending order, if there is one and the daemon answers. Unless it is homeward, TARGET is then
 * the link to a restorer, on a descriptor out of the program's way. */
bool order_collect(struct order *order, struct link *target);

/* Given how sending the image went, waits for the restorer's verdict, lets it run, and hears that it does.
 * This is the one place where a move away from home is committed. On failure TARGET is closed, which ends the
 * restorer. */
enum move_outcome order_commit(const struct order *order, struct link *target, enum move_outcome sent);

void order_finish(const struct order *order, enum move_outcome outcome);

#endif
