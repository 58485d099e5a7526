/* Peek and write behind: how a visitor uses libpvm's sockets without a round trip for each call.
 *
 * With the answer to libpvm's select, the deputy previews each socket: a MSG_PEEK copy of what is unread,
 * and a credit of bytes that the kernel will take without blocking. The visitor reads from the copy and
 * writes against the credit. The deputy consumes only what the visitor says it has read, and holds no
 * bytes of its own, so nothing is lost or stuck when the task moves. */
#ifndef PVMLB_MIGRATE_STREAMS_H
#define PVMLB_MIGRATE_STREAMS_H

#include <stdint.h>

enum {
    MAX_PREVIEWS = 8,
    PREVIEW_BYTES = 256 * 1024,
    /* What a write of its own takes from the credit, besides its bytes. */
    WRITE_OVERHEAD_BYTES = 1024,
};

struct stream_preview {
    int32_t fd;
    uint32_t credit_bytes;
};

struct stream_note {
    int32_t fd;
    uint32_t consumed_bytes;
};

#endif
