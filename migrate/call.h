/* A system call on its way to the deputy. */
#ifndef PVMLB_MIGRATE_CALL_H
#define PVMLB_MIGRATE_CALL_H

#include "migrate/sys.h"

enum {
    CALL_NOTHING = -1, /* only tells the mask */
    CALL_BULK_BYTES = 256 * 1024,
    CALL_MEMORY_BYTES = CALL_BULK_BYTES + 4 * PATH_MAX,
};

enum call_trait {
    CALL_MAY_BLOCK = 1 << 0,
    CALL_RESTARTS = 1 << 1, /* it can be interrupted and made again without the program noticing */
    CALL_PREVIEWS = 1 << 2, /* libpvm's select: the answer also describes its sockets */
    CALL_CHUNKED = 1 << 3,  /* a larger transfer can be made as several calls */
};

/* The call's memory holds what it only reads, then what it may change, then room for as many bytes as its
 * result says. */
struct call {
    int64_t number;
    int64_t arguments[6];
    uint64_t mask;
    uint32_t notices_seen;
    uint16_t traits;
    uint16_t pointers; /* a bit for each argument that is an offset into the memory */
    uint32_t returned_from;
    uint32_t sent_bytes;
    uint32_t room_bytes;
    uint32_t unused;
};

extern char call_memory[CALL_MEMORY_BYTES];

static inline bool call_is_sound(const struct call *call)
{
    return call->returned_from <= call->sent_bytes &&
           (uint64_t)call->sent_bytes + call->room_bytes <= CALL_MEMORY_BYTES;
}

static inline size_t call_filled_bytes(const struct call *call, int64_t result)
{
    return result > 0 ? MIN((uint64_t)result, call->room_bytes) : 0;
}

static inline size_t call_returned_bytes(const struct call *call, int64_t result)
{
    return call->sent_bytes - call->returned_from + call_filled_bytes(call, result);
}

#endif
