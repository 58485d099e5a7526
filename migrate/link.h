/* The TCP stream between a deputy and its task. The daemons connect and authenticate it, then let go. */
#ifndef PVMLB_MIGRATE_LINK_H
#define PVMLB_MIGRATE_LINK_H

#include "migrate/mend.h"

enum message_type {
    /* An image, in either direction. */
    MESSAGE_TRAVELLER = 1, /* struct traveller */
    MESSAGE_REGION,        /* struct region */
    MESSAGE_PAGES,         /* an address in the last region, and the bytes that belong there */
    MESSAGE_END,           /* uint32_t move_outcome: MOVE_DONE if the image is whole */
    /* To the deputy. */
    MESSAGE_DOOR,    /* struct door, in answer to MESSAGE_OPEN */
    MESSAGE_SENT,    /* struct move_report of an onward image */
    MESSAGE_READY,   /* uint32_t move_outcome of restoring */
    MESSAGE_RUNNING, /* struct door, in answer to MESSAGE_GO: the move is committed when the deputy reads this
                      */
    MESSAGE_CALL,    /* struct call, and its memory */
    MESSAGE_STREAM,  /* struct stream_note, and bytes to write; not answered */
    MESSAGE_CANCEL,  /* abandon the call that is waiting */
    MESSAGE_FROZEN,  /* uint32_t freeze_cause */
    MESSAGE_EXIT,    /* int32_t wait status */
    /* From the deputy. */
    MESSAGE_GO,          /* struct go */
    MESSAGE_RESULT,      /* int64_t, and the call's memory */
    MESSAGE_PREVIEW,     /* struct stream_preview, and unread bytes */
    MESSAGE_SIGNAL,      /* siginfo_t */
    MESSAGE_CLOCK_SET,   /* int64_t nanoseconds by which home's wall clock has jumped */
    MESSAGE_CLOCKS,      /* what home's clocks have reached, as in struct go */
    MESSAGE_HALT,        /* please freeze */
    MESSAGE_OPEN,        /* to a restorer: the image will come on a connection of its own */
    MESSAGE_SEND_ONWARD, /* struct directions */
    MESSAGE_SEND_HOME,
    MESSAGE_STAY, /* thaw; but after a move, the link is just closed */
};

enum freeze_cause { FREEZE_ASKED, FREEZE_EVICTED, FREEZE_NEEDS_HOME };

struct message {
    uint32_t type;
    uint32_t bytes;
};

enum { LINK_BUFFER_BYTES = 64 * 1024 };

/* Once broken, a link ignores writes and fails reads, so that callers can check once. */
struct link {
    int fd;
    bool broken;
    uint32_t read_at;
    uint32_t read_end;
    uint32_t queued;
    struct mending mending;
    char input[LINK_BUFFER_BYTES];
    char output[LINK_BUFFER_BYTES];
};

void link_open(struct link *link, int fd);
void link_close(struct link *link);
/* How long a read or write may make no progress before it breaks the link; 0 for ever. */
void link_set_patience(struct link *link, int seconds);

/* Queues a message of two parts. Either may be empty. */
void link_queue(struct link *link, uint32_t type, const void *head, size_t head_bytes, const void *body,
                size_t body_bytes);
bool link_flush(struct link *link);
/* Queues and flushes. */
bool link_send(struct link *link, uint32_t type, const void *payload, size_t bytes);
/* Sends a last message, and waits until the other end has closed: closing first could lose it. */
void link_send_last(struct link *link, uint32_t type, const void *payload, size_t bytes);

bool link_has_input(const struct link *link);
/* Reads what has arrived without waiting. True if link_next would not have to wait either. */
bool link_poll(struct link *link);
/* Waits for input, unless *CANCELLED is or gets set. True if link_next would not have to wait. */
bool link_await(struct link *link, const volatile int *cancelled);
/* The next header; type 0 if the link is broken. */
struct message link_next(struct link *link);
/* Of the next message, on a link that has not yet been read from. */
uint32_t link_peek_type(const struct link *link);
bool link_read(struct link *link, void *data, size_t bytes);
/* Reads a payload that must be exactly BYTES long. */
bool link_read_payload(struct link *link, struct message message, void *payload, size_t bytes);
bool link_expect(struct link *link, uint32_t type, void *payload, size_t bytes);
void link_skip(struct link *link, size_t bytes);

#endif
