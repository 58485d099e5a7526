/* JSON messages over a socket, each in a frame with a length. A message names its handler in "type". One
 * with an "id" is a request, and is answered by one with that number in "answers". */
#ifndef PVMLB_WIRE_CHANNEL_H
#define PVMLB_WIRE_CHANNEL_H

#include "wire/cipher.h"

#include <event2/event.h>
#include <jansson.h>
#include <netinet/in.h>

enum {
    FRAME_LIMIT_BYTES = 64 << 20,
    STRANGER_LIMIT_BYTES = 64 * 1024, /* for a peer's first frame, before it has proved itself */
};

struct channel;
/* A request that is yet to be answered. It outlives its channel. */
struct reply;

/* REPLY is NULL unless the message is a request. The handler must see to it that reply_send is called. */
typedef void channel_handler(struct channel *channel, json_t *message, struct reply *reply);
/* ANSWER is NULL after a time-out, or when the channel has closed. Never called from channel_request. */
typedef void channel_answered(json_t *answer, void *context);

struct channel_route {
    const char *type;
    channel_handler *handler;
};

struct channel_role {
    const struct channel_route *routes; /* ends with a NULL type */
    void (*closed)(struct channel *channel);
    /* For channel_accept. An identity of all zeros claims membership of the cluster. */
    bool (*find_secret)(const struct key *identity, struct key *secret);
};

/* For a Unix socket, whose peer has been checked. */
struct channel *channel_open_local(struct event_base *events, int fd, const struct channel_role *role);
struct channel *channel_accept(struct event_base *events, int fd, const struct channel_role *role);
struct channel *channel_connect(struct event_base *events, const struct sockaddr_in *address,
                                const struct key *identity, const struct key *secret,
                                const struct channel_role *role);
/* The role's `closed` follows, from the event loop. */
void channel_close(struct channel *channel);
/* Closes the channel and gives its socket, in blocking mode, to the caller. -1 if anything is unsent. */
int channel_detach(struct channel *channel);

/* Calls the handler for the message's type. */
void channel_route(const struct channel_route *routes, struct channel *channel, json_t *message,
                   struct reply *reply);
void channel_set_role(struct channel *channel, const struct channel_role *role);
void channel_set_owner(struct channel *channel, void *owner);
void *channel_owner(const struct channel *channel);
int channel_socket(const struct channel *channel);
const struct key *channel_identity(const struct channel *channel);

/* These take over the message, to which they add TYPE. */
void channel_send(struct channel *channel, const char *type, json_t *message);
void channel_request(struct channel *channel, const char *type, json_t *message, double patience_s,
                     channel_answered *answered, void *context);
/* Frees REPLY, which may be NULL. */
void reply_send(struct reply *reply, json_t *answer);
/* Answers {"error": TEXT}. */
void reply_fail(struct reply *reply, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct timeval timeval_of(double seconds);

#endif
