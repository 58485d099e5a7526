#include "wire/channel.h"

#include "base/base.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <unistd.h>

#define STRANGER_PATIENCE_S 10.0

enum { MOST_STRANGERS = 256 };

struct request {
    LIST_ENTRY(request) link;
    json_int_t id;
    struct event *timeout;
    channel_answered *answered;
    void *context;
};

struct reply {
    LIST_ENTRY(reply) link;
    struct channel *channel;
    json_int_t id;
};

struct hello {
    struct key identity;
    struct key nonce;
};

struct channel {
    const struct channel_role *role;
    void *owner;
    int fd;
    struct event *readable;
    struct event *writable;
    struct event *ending; /* fires to free the channel */
    struct evbuffer *input;
    struct evbuffer *output;
    bool closed;
    json_int_t last_id;
    LIST_HEAD(, request) requests;
    LIST_HEAD(, reply) replies;

    bool encrypts;
    bool is_client;
    json_t *held; /* messages that wait for the peer's hello; NULL once that has come */
    struct hello hello;
    struct key secret;
    struct cipher cipher;
    bool is_stranger;
    TAILQ_ENTRY(channel) stranger_link;
};

/* Accepted connections that have not yet proved themselves, oldest first. */
static TAILQ_HEAD(, channel) strangers = TAILQ_HEAD_INITIALIZER(strangers);
static int stranger_count;

struct timeval timeval_of(double seconds)
{
    long microseconds = (long)(seconds * 1e6);
    return (struct timeval){microseconds / 1000000, microseconds % 1000000};
}

static void unlist_stranger(struct channel *channel)
{
    if (!channel->is_stranger)
        return;
    channel->is_stranger = false;
    TAILQ_REMOVE(&strangers, channel, stranger_link);
    stranger_count--;
    event_del(channel->ending);
}

static void finish_request(struct request *request, json_t *answer)
{
    LIST_REMOVE(request, link);
    event_free(request->timeout);
    request->answered(answer, request->context);
    free(request);
}

static void on_request_timeout(int fd, short what, void *request)
{
    (void)fd, (void)what;
    finish_request(request, NULL);
}

void channel_close(struct channel *channel)
{
    if (channel->closed)
        return;
    channel->closed = true;
    unlist_stranger(channel);
    event_del(channel->readable);
    event_del(channel->writable);
    event_active(channel->ending, EV_TIMEOUT, 0);
}

static void on_ending(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct channel *channel = context;
    channel_close(channel);
    if (channel->role->closed)
        channel->role->closed(channel);
    for (struct request *request = LIST_FIRST(&channel->requests), *next = NULL; request; request = next) {
        next = LIST_NEXT(request, link);
        finish_request(request, NULL);
    }
    struct reply *reply = NULL;
    LIST_FOREACH (reply, &channel->replies, link)
        reply->channel = NULL;
    event_free(channel->readable);
    event_free(channel->writable);
    event_free(channel->ending);
    evbuffer_free(channel->input);
    evbuffer_free(channel->output);
    json_decref(channel->held);
    if (channel->fd >= 0)
        close(channel->fd);
    sodium_memzero(channel, sizeof *channel);
    free(channel);
}

static void on_writable(int fd, short what, void *context)
{
    (void)what;
    struct channel *channel = context;
    if (channel->closed || evbuffer_get_length(channel->output) == 0)
        return;
    bool failed = evbuffer_write(channel->output, fd) < 0 && errno != EAGAIN && errno != EINTR;
    if (failed || evbuffer_get_length(channel->output) > 2 * (size_t)FRAME_LIMIT_BYTES)
        channel_close(channel);
    else if (evbuffer_get_length(channel->output) > 0)
        event_add(channel->writable, NULL);
}

static void transmit(struct channel *channel, json_t *message)
{
    if (channel->held) {
        json_array_append_new(channel->held, message);
        return;
    }
    char *text = must(json_dumps(message, JSON_COMPACT));
    size_t tag_bytes = channel->encrypts ? CIPHER_TAG_BYTES : 0;
    size_t bytes = tag_bytes + strlen(text);
    unsigned char *frame = allocate(bytes + 1, 1);
    stpcpy((char *)frame + tag_bytes, text);
    if (channel->encrypts)
        cipher_seal(&channel->cipher, frame, bytes);
    uint32_t length = htonl((uint32_t)bytes);
    evbuffer_add(channel->output, &length, sizeof length);
    evbuffer_add(channel->output, frame, bytes);
    on_writable(channel->fd, EV_WRITE, channel);
    free(frame);
    free(text);
    json_decref(message);
}

void channel_route(const struct channel_route *route, struct channel *channel, json_t *message,
                   struct reply *reply)
{
    const char *type = json_string_value(json_object_get(message, "type"));
    while (type && route && route->type && strcmp(route->type, type) != 0)
        route++;
    if (type && route && route->type)
        route->handler(channel, message, reply);
    else
        reply_fail(reply,
                   "the daemon does not know this request; restart it with `pvmlb stop` and `pvmlb start`");
}

static void deliver(struct channel *channel, json_t *message)
{
    json_int_t answers = json_integer_value(json_object_get(message, "answers"));
    if (answers) {
        struct request *request = LIST_FIRST(&channel->requests);
        while (request && request->id != answers)
            request = LIST_NEXT(request, link);
        json_object_del(message, "answers");
        if (request)
            finish_request(request, message);
        return;
    }
    struct reply *reply = NULL;
    if (json_object_get(message, "id")) {
        reply = allocate(1, sizeof *reply);
        *reply = (struct reply){.channel = channel, .id = json_integer_value(json_object_get(message, "id"))};
        LIST_INSERT_HEAD(&channel->replies, reply, link);
        json_object_del(message, "id");
    }
    channel_route(channel->role->routes, channel, message, reply);
}

static bool read_hello(struct channel *channel)
{
    struct hello theirs;
    if (evbuffer_get_length(channel->input) < sizeof theirs)
        return false;
    evbuffer_remove(channel->input, &theirs, sizeof theirs);
    if (!channel->is_client) {
        channel->hello.identity = theirs.identity;
        if (!channel->role->find_secret(&theirs.identity, &channel->secret)) {
            channel_close(channel);
            return false;
        }
    }
    channel->cipher =
        cipher_start(&channel->secret, &channel->hello.nonce, &theirs.nonce, channel->is_client);
    json_t *held = channel->held;
    channel->held = NULL;
    for (size_t i = 0; i < json_array_size(held); i++)
        transmit(channel, json_incref(json_array_get(held, i)));
    json_decref(held);
    return true;
}

static bool read_frame(struct channel *channel)
{
    uint32_t length = 0;
    if (evbuffer_copyout(channel->input, &length, sizeof length) != sizeof length)
        return false;
    size_t bytes = ntohl(length);
    json_t *message = NULL;
    if (bytes > 0 && bytes <= (channel->is_stranger ? STRANGER_LIMIT_BYTES : FRAME_LIMIT_BYTES)) {
        if (evbuffer_get_length(channel->input) < sizeof length + bytes)
            return false;
        evbuffer_drain(channel->input, sizeof length);
        unsigned char *frame = evbuffer_pullup(channel->input, (ev_ssize_t)bytes);
        size_t tag_bytes = channel->encrypts ? CIPHER_TAG_BYTES : 0;
        if (!channel->encrypts || cipher_open(&channel->cipher, frame, bytes))
            message = json_loadb((const char *)frame + tag_bytes, bytes - tag_bytes, 0, NULL);
        evbuffer_drain(channel->input, bytes);
    }
    if (json_is_object(message)) {
        unlist_stranger(channel);
        deliver(channel, message);
    } else {
        channel_close(channel);
    }
    json_decref(message);
    return true;
}

static void on_readable(int fd, short what, void *context)
{
    (void)what;
    struct channel *channel = context;
    int got = evbuffer_read(channel->input, fd, -1);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        channel_close(channel);
    while (!channel->closed && (channel->held ? read_hello(channel) : read_frame(channel)))
        ;
}

struct channel *channel_open_local(struct event_base *events, int fd, const struct channel_role *role)
{
    struct channel *channel = allocate(1, sizeof *channel);
    *channel = (struct channel){
        .role = role,
        .fd = fd,
        .readable = must(event_new(events, fd, EV_READ | EV_PERSIST, on_readable, channel)),
        .writable = must(event_new(events, fd, EV_WRITE, on_writable, channel)),
        .ending = must(evtimer_new(events, on_ending, channel)),
        .input = must(evbuffer_new()),
        .output = must(evbuffer_new()),
    };
    if (fd < 0 || evutil_make_socket_nonblocking(fd) != 0 || event_add(channel->readable, NULL) != 0)
        channel_close(channel);
    return channel;
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

static struct channel *open_remote(struct event_base *events, int fd, const struct key *identity,
                                   const struct channel_role *role)
{
    /* A silent peer is given up after 310 s, like a moved task's link, which this may become. */
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 10);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 10);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 30);
    struct channel *channel = channel_open_local(events, fd, role);
    channel->encrypts = true;
    channel->held = json_array();
    channel->hello = (struct hello){*identity, key_random()};
    evbuffer_add(channel->output, &channel->hello, sizeof channel->hello);
    on_writable(fd, EV_WRITE, channel);
    return channel;
}

struct channel *channel_accept(struct event_base *events, int fd, const struct channel_role *role)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    while (stranger_count > 0 && (rlim_t)stranger_count >= MIN(MOST_STRANGERS, files.rlim_cur / 4))
        channel_close(TAILQ_FIRST(&strangers));
    struct channel *channel = open_remote(events, fd, &(struct key){{0}}, role);
    if (!channel->closed) {
        struct timeval patience = timeval_of(STRANGER_PATIENCE_S);
        channel->is_stranger = true;
        TAILQ_INSERT_TAIL(&strangers, channel, stranger_link);
        stranger_count++;
        evtimer_add(channel->ending, &patience);
    }
    return channel;
}

struct channel *channel_connect(struct event_base *events, const struct sockaddr_in *address,
                                const struct key *identity, const struct key *secret,
                                const struct channel_role *role)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool failed = fd < 0 || (connect(fd, (const struct sockaddr *)address, sizeof *address) != 0 &&
                             errno != EINPROGRESS);
    struct channel *channel = open_remote(events, fd, identity, role);
    channel->is_client = true;
    channel->secret = *secret;
    if (failed)
        channel_close(channel);
    return channel;
}

int channel_detach(struct channel *channel)
{
    bool clean = !channel->closed && evbuffer_get_length(channel->output) == 0;
    int fd = channel->fd;
    channel_close(channel);
    if (!clean)
        return -1;
    channel->fd = -1;
    fcntl(fd, F_SETFL, 0);
    return fd;
}

void channel_set_role(struct channel *channel, const struct channel_role *role)
{
    channel->role = role;
}

void channel_set_owner(struct channel *channel, void *owner)
{
    channel->owner = owner;
}

void *channel_owner(const struct channel *channel)
{
    return channel->owner;
}

int channel_socket(const struct channel *channel)
{
    return channel->fd;
}

const struct key *channel_identity(const struct channel *channel)
{
    return &channel->hello.identity;
}

void channel_send(struct channel *channel, const char *type, json_t *message)
{
    json_object_set_new(must(message), "type", json_string(type));
    transmit(channel, message);
}

void channel_request(struct channel *channel, const char *type, json_t *message, double patience_s,
                     channel_answered *answered, void *context)
{
    struct request *request = allocate(1, sizeof *request);
    struct timeval patience = timeval_of(patience_s);
    *request = (struct request){.id = ++channel->last_id, .answered = answered, .context = context};
    request->timeout = must(evtimer_new(event_get_base(channel->ending), on_request_timeout, request));
    evtimer_add(request->timeout, &patience);
    LIST_INSERT_HEAD(&channel->requests, request, link);
    json_object_set_new(must(message), "id", json_integer(request->id));
    channel_send(channel, type, message);
}

void reply_send(struct reply *reply, json_t *answer)
{
    if (reply && reply->channel) {
        LIST_REMOVE(reply, link);
        json_object_set_new(must(answer), "answers", json_integer(reply->id));
        transmit(reply->channel, answer);
    } else {
        json_decref(answer);
    }
    free(reply);
}

void reply_fail(struct reply *reply, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *text = json_vsprintf(format, arguments);
    va_end(arguments);
    reply_send(reply, json_pack("{s:o}", "error", text ? text : json_string("failed")));
}
