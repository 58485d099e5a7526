/* The map of this process's memory. */
#ifndef PVMLB_MIGRATE_REGIONS_H
#define PVMLB_MIGRATE_REGIONS_H

#include "migrate/sys.h"
#include "wire/hook_protocol.h"

enum region_flag {
    REGION_FILE = 1 << 0,
    REGION_GROWS_DOWN = 1 << 1,
    REGION_UNRESERVED = 1 << 2,
    REGION_WIPED_ON_FORK = 1 << 3,
    REGION_NOT_FORKED = 1 << 4,
    REGION_DENSE = 1 << 5,    /* nearly all of it is in use */
    REGION_USED = 1 << 6,     /* some of it is in memory or swap */
    REGION_MODIFIED = 1 << 7, /* some of it is in no file */
    REGION_KERNEL = 1 << 8,   /* the vDSO or its data */
    REGION_SHARED = 1 << 9,
    REGION_SPECIAL = 1 << 10, /* locked, a device's, or otherwise more than bytes */
    REGION_EMULATOR = 1 << 11,
};

struct region {
    struct range range;
    uint32_t protection;
    uint32_t flags;
    struct file_id file;
    uint64_t offset;
    uint64_t held; /* in an image: which of the held files has its bytes, from 1 */
};

enum { MAX_REGIONS = 65536 }; /* just above the kernel's default limit */

struct regions {
    size_t count;
    struct region list[MAX_REGIONS];
};

/* Lists all but the restorer and the page at SKIPPED, in order, in a table that the next call reuses.
 * Without DETAILED, which is slower, only FILE, KERNEL and SHARED are known. NULL on failure. */
const struct regions *regions_read(uintptr_t skipped, bool detailed);

#endif
