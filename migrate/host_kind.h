/* What two hosts must have in common for a task to move between them. */
#ifndef PVMLB_MIGRATE_HOST_KIND_H
#define PVMLB_MIGRATE_HOST_KIND_H

#include <stdbool.h>
#include <stdint.h>

/* All 0 on a host that cannot migrate. */
struct host_kind {
    uint32_t features;    /* a digest: glibc has picked its routines for these */
    uint32_t xsave_bytes; /* with another size, the upper halves of vector registers are silently lost */
    uint32_t vdso;        /* a digest: the task holds addresses inside it */
};

struct host_kind host_kind_detect(void);

/* Why a task cannot move from one kind to the other, or NULL. */
const char *host_kind_obstacle(struct host_kind from, struct host_kind to);

/* Whether the kernel delivers CPU timers without ever cutting a sleep short. Small enough for the hook. */
bool host_can_migrate(void);

#endif
