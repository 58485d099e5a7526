/* Mends the link to a committed task when its connection is reset.
 *
 * Each end keeps what it has sent until the talk shows that it has arrived, and each has a door. The deputy
 * connects to the task's door again; both say how much they have received, and send the rest once more. A
 * door that refuses means that its process has ended, which is all that the deputy's door is for. */
#ifndef PVMLB_MIGRATE_MEND_H
#define PVMLB_MIGRATE_MEND_H

#include "migrate/door.h"

struct link;

enum mending_role { MENDING_NOT_YET, MENDING_AS_DEPUTY, MENDING_AS_TASK };

/* Positions count the bytes since the commit. */
struct mending {
    enum mending_role role;
    int door_fd;
    struct door own_door;
    struct door other_door;
    uint64_t attempt;
    uint64_t received;
    uint64_t sent;
    uint64_t kept_from;
    uint64_t marked;
    long postponed_error;
    bool is_forgetful;
    bool has_gap;
};

/* At the commit, once both doors are known. A process has only one such link at a time. */
void mend_begin(struct link *link, enum mending_role role);

/* For link.c. RESULT is that of the read or write that failed. True if the stream goes on whole. */
void mend_keep(struct link *link, const void *data, size_t bytes);
bool mend(struct link *link, long result);

/* What was sent before a call or a result has arrived once the next result or call comes. */
void mend_mark(struct link *link);
void mend_forget_to_mark(struct link *link);
/* Whether so many bytes more can be kept, besides a call or its result. */
bool mend_has_room(const struct link *link, size_t bytes);

/* An image is too large to keep. If the connection is reset, the rest of it is left out: the deputy's reads
 * fail until it has stepped over the gap, and the move is abandoned. */
void mend_begin_image(struct link *link);
void mend_end_image(struct link *link);
void mend_step_over_gap(struct link *link);

#endif
