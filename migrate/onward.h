/* A move from one foreign host to another. The image goes straight between them, while the deputy keeps
 * both links and still commits the move. */
#ifndef PVMLB_MIGRATE_ONWARD_H
#define PVMLB_MIGRATE_ONWARD_H

#include "migrate/order.h"

struct directions {
    struct door door;
    struct held_files held;
};

/* In the deputy. Returns how sending went. */
enum move_outcome onward_arrange(struct order *order, struct link *task, struct link *target);
/* In the restorer. Returns the link on which the image is about to come, or NULL. */
struct link *onward_await_image(struct link *deputy);
/* In the visitor. A link that could not be made is broken. */
struct link *onward_connect(const struct door *door);

#endif
