#include "migrate/link.h"

#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>

void link_open(struct link *link, int fd)
{
    link->fd = fd;
    link->broken = fd < 0;
    link->read_at = link->read_end = link->queued = 0;
    link->mending = (struct mending){.door_fd = -1};
}

void link_close(struct link *link)
{
    if (link->mending.door_fd >= 0)
        SYS(close, link->mending.door_fd);
    if (link->fd >= 0)
        SYS(close, link->fd);
    link_open(link, -1);
}

void link_set_patience(struct link *link, int seconds)
{
    struct timeval patience = {.tv_sec = seconds};
    SYS(setsockopt, link->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SYS(setsockopt, link->fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

/* Sends the queue and then DATA, in as few calls as the socket allows. */
static void transmit(struct link *link, const char *data, size_t bytes)
{
    struct iovec parts[] = {{link->output, link->queued}, {(void *)data, bytes}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    mend_keep(link, link->output, link->queued);
    mend_keep(link, data, bytes);
    link->queued = 0;
    while (!link->broken && parts[0].iov_len + parts[1].iov_len > 0) {
        long sent = SYS(sendmsg, link->fd, &message, MSG_NOSIGNAL);
        if (sent < 0 && sent != -EINTR) {
            link->broken = !mend(link, sent);
            return;
        }
        for (int i = 0; i < 2 && sent > 0; i++) {
            size_t done = MIN((size_t)sent, parts[i].iov_len);
            parts[i] = (struct iovec){(char *)parts[i].iov_base + done, parts[i].iov_len - done};
            sent -= (long)done;
        }
    }
}

static void link_write(struct link *link, const void *data, size_t bytes)
{
    if (bytes > sizeof link->output - link->queued) {
        transmit(link, data, bytes);
    } else if (bytes > 0) {
        memcpy(link->output + link->queued, data, bytes);
        link->queued += (uint32_t)bytes;
    }
}

void link_queue(struct link *link, uint32_t type, const void *head, size_t head_bytes, const void *body,
                size_t body_bytes)
{
    struct message message = {type, (uint32_t)(head_bytes + body_bytes)};
    link_write(link, &message, sizeof message);
    link_write(link, head, head_bytes);
    link_write(link, body, body_bytes);
}

bool link_flush(struct link *link)
{
    transmit(link, NULL, 0);
    return !link->broken;
}

bool link_send(struct link *link, uint32_t type, const void *payload, size_t bytes)
{
    link_queue(link, type, payload, bytes, NULL, 0);
    return link_flush(link);
}

void link_send_last(struct link *link, uint32_t type, const void *payload, size_t bytes)
{
    link_send(link, type, payload, bytes);
    link_skip(link, SIZE_MAX);
}

bool link_has_input(const struct link *link)
{
    return link->broken || link->read_at < link->read_end;
}

static void note_received(struct link *link, long got, bool may_be_empty)
{
    link->read_at = 0;
    link->read_end = got > 0 ? (uint32_t)got : 0;
    link->mending.received += link->read_end;
    if (got <= 0 && got != -EINTR && got != RESULT_RESTART && !(may_be_empty && got == -EAGAIN))
        link->broken = !mend(link, got);
}

bool link_poll(struct link *link)
{
    if (!link_has_input(link))
        note_received(link, SYS(recvfrom, link->fd, link->input, sizeof link->input, MSG_DONTWAIT), true);
    return link_has_input(link);
}

bool link_await(struct link *link, const volatile int *cancelled)
{
    long arguments[6] = {link->fd, (long)link->input, sizeof link->input};
    if (!link_has_input(link))
        note_received(link, machine_cancellable_syscall(SYS_recvfrom, arguments, cancelled), true);
    return link_has_input(link);
}

/* Takes up to BYTES from the buffer, filling it first if it is empty. */
static size_t take_input(struct link *link, size_t bytes, const char **data)
{
    while (!link_has_input(link))
        note_received(link, SYS(recvfrom, link->fd, link->input, sizeof link->input), false);
    size_t taken = MIN(bytes, link->read_end - link->read_at);
    *data = link->input + link->read_at;
    link->read_at += (uint32_t)taken;
    return taken;
}

bool link_read(struct link *link, void *data, size_t bytes)
{
    for (char *at = data; bytes > 0 && !link->broken;) {
        size_t done = 0;
        if (!link_has_input(link) && bytes >= sizeof link->input / 4) {
            long got = SYS(recvfrom, link->fd, at, bytes);
            note_received(link, got, false);
            done = link->read_end;
            link->read_end = 0;
        } else {
            const char *buffered = NULL;
            done = take_input(link, bytes, &buffered);
            memcpy(at, buffered, done);
        }
        at += done;
        bytes -= done;
    }
    return !link->broken;
}

struct message link_next(struct link *link)
{
    struct message message = {0};
    return link_read(link, &message, sizeof message) ? message : (struct message){0};
}

uint32_t link_peek_type(const struct link *link)
{
    uint32_t type = 0;
    SYS(recvfrom, link->fd, &type, sizeof type, MSG_PEEK | MSG_WAITALL);
    return type;
}

bool link_read_payload(struct link *link, struct message message, void *payload, size_t bytes)
{
    link->broken |= message.bytes != bytes;
    return link_read(link, payload, bytes);
}

bool link_expect(struct link *link, uint32_t type, void *payload, size_t bytes)
{
    struct message message = link_next(link);
    link->broken |= message.type != type;
    return link_read_payload(link, message, payload, bytes);
}

void link_skip(struct link *link, size_t bytes)
{
    for (const char *unused = NULL; bytes > 0 && !link->broken;)
        bytes -= take_input(link, bytes, &unused);
}
