#include "migrate/mend.h"

#include "migrate/call.h"
#include "migrate/link.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    /* PVM itself gives a host up after 180 s, and TCP may then wait another 120 s before it next tries. */
    LINK_DEATH_S = 310,
    CALLING_PATIENCE_S = 10,
    KNOCKING_PATIENCE_S = 1,
    LONGEST_PAUSE_MS = 256,
    CALL_ROOM_BYTES = CALL_MEMORY_BYTES + 32 * 1024,
    KEPT_BYTES = CALL_ROOM_BYTES + 544 * 1024,
};

struct greeting {
    uint64_t password[2];
    uint64_t attempt; /* rises, so that a recorded greeting is of no use */
    uint64_t received;
    uint64_t kept_from;
};

static char kept[KEPT_BYTES];

static void set_option(int fd, int level, int name, int value)
{
    SYS(setsockopt, fd, level, name, &value, sizeof value);
}

void mend_begin(struct link *link, enum mending_role role)
{
    link->mending.role = role;
    link->mending.received = link->read_end - link->read_at;
    set_option(link->fd, IPPROTO_TCP, TCP_USER_TIMEOUT, LINK_DEATH_S * 1000);
    /* The deputy's greeting is there by the time it is accepted, so no stranger needs to be waited for. */
    set_option(link->mending.door_fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, CALLING_PATIENCE_S);
}

void mend_keep(struct link *link, const void *data, size_t bytes)
{
    struct mending *mending = &link->mending;
    size_t held = mending->sent - mending->kept_from;
    if (mending->role == MENDING_NOT_YET || bytes == 0)
        return;
    mending->sent += bytes;
    if (mending->is_forgetful || bytes > sizeof kept - held)
        mending->kept_from = mending->sent;
    else
        memcpy(kept + held, data, bytes);
}

void mend_mark(struct link *link)
{
    link->mending.marked = link->mending.sent;
}

void mend_forget_to_mark(struct link *link)
{
    struct mending *mending = &link->mending;
    if (mending->marked <= mending->kept_from)
        return;
    const char *rest = kept + (mending->marked - mending->kept_from);
    for (size_t i = 0; i < mending->sent - mending->marked; i++)
        kept[i] = rest[i];
    mending->kept_from = mending->marked;
}

bool mend_has_room(const struct link *link, size_t bytes)
{
    return link->mending.sent - link->mending.kept_from + link->queued + bytes + CALL_ROOM_BYTES <=
           sizeof kept;
}

static bool send_all(int fd, const char *data, size_t bytes)
{
    while (bytes > 0) {
        long sent = SYS(sendto, fd, data, bytes, MSG_NOSIGNAL);
        if (sent < 0 && sent != -EINTR)
            return false;
        data += MAX(sent, 0);
        bytes -= (size_t)MAX(sent, 0);
    }
    return true;
}

static bool greet(const struct link *link)
{
    const struct mending *mending = &link->mending;
    const uint64_t *password = mending->other_door.password;
    struct greeting greeting = {
        {password[0], password[1]}, mending->attempt, mending->received, mending->kept_from};
    return send_all(link->fd, (const char *)&greeting, sizeof greeting);
}

static bool is_greeted(const struct mending *mending, int fd, int flags, struct greeting *greeting)
{
    long got = -EINTR;
    while (got == -EINTR)
        got = SYS(recvfrom, fd, greeting, sizeof *greeting, flags);
    return got == sizeof *greeting && door_opens_to(&mending->own_door, greeting->password) &&
           greeting->received <= mending->sent;
}

/* The same socket is used again, so it keeps its number, its options and its signal. Returns 0 or -errno. */
static long call_task(struct link *link, struct greeting *answer)
{
    struct mending *mending = &link->mending;
    struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    SYS(connect, link->fd, &nowhere, sizeof nowhere);
    link_set_patience(link, CALLING_PATIENCE_S);
    mending->attempt++;
    long result = door_knock(&mending->other_door, link->fd);
    if (result == 0 && !(greet(link) && is_greeted(mending, link->fd, MSG_WAITALL, answer) &&
                         answer->attempt == mending->attempt))
        result = -EAGAIN;
    link_set_patience(link, 0);
    return result;
}

static void replace_socket(int old_fd, int new_fd)
{
    static const int options[][2] = {{SOL_SOCKET, SO_KEEPALIVE},   {IPPROTO_TCP, TCP_KEEPIDLE},
                                     {IPPROTO_TCP, TCP_KEEPINTVL}, {IPPROTO_TCP, TCP_KEEPCNT},
                                     {IPPROTO_TCP, TCP_NODELAY},   {IPPROTO_TCP, TCP_USER_TIMEOUT}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        int value = 0;
        socklen_t size = sizeof value;
        SYS(getsockopt, old_fd, options[i][0], options[i][1], &value, &size);
        set_option(new_fd, options[i][0], options[i][1], value);
    }
    SYS(dup2, new_fd, old_fd);
}

static bool is_from_home(const struct mending *mending, int fd)
{
    struct door caller = {0};
    return door_locate(&caller, fd) &&
           caller.address.sin_addr.s_addr == mending->other_door.address.sin_addr.s_addr;
}

/* Returns 0 or -errno. */
static long admit_deputy(struct link *link, struct greeting *greeting)
{
    struct mending *mending = &link->mending;
    for (int fd = 0; (fd = (int)SYS(accept, mending->door_fd)) >= 0;) {
        bool is_deputy = is_from_home(mending, fd) && is_greeted(mending, fd, MSG_DONTWAIT, greeting) &&
                         greeting->attempt > mending->attempt;
        if (is_deputy)
            replace_socket(link->fd, fd);
        SYS(close, fd);
        if (is_deputy) {
            mending->attempt = greeting->attempt;
            return greet(link) ? 0 : -EAGAIN;
        }
    }
    struct timeval patience = {.tv_sec = KNOCKING_PATIENCE_S};
    int probe = (int)SYS(socket, AF_INET, SOCK_STREAM);
    SYS(setsockopt, probe, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    long result = door_knock(&mending->other_door, probe);
    SYS(close, probe);
    return result == 0 ? -EAGAIN : result;
}

static bool catch_up(struct link *link, const struct greeting *other)
{
    struct mending *mending = &link->mending;
    uint64_t from = MAX(other->received, mending->kept_from);
    mending->has_gap |= other->kept_from > mending->received;
    mending->received = MAX(mending->received, other->kept_from);
    return send_all(link->fd, kept + (from - mending->kept_from), mending->sent - from);
}

/* Any other error is TCP's verdict that the host is lost. */
static bool may_be_reset(long result)
{
    return result == 0 || result == -ECONNRESET || result == -ECONNABORTED || result == -EPIPE ||
           result == -ENOTCONN;
}

bool mend(struct link *link, long result)
{
    struct mending *mending = &link->mending;
    if (mending->role == MENDING_NOT_YET || !may_be_reset(result))
        return false;
    if (mending->is_forgetful) {
        mending->postponed_error = result;
        return false;
    }
    bool is_deputy = mending->role == MENDING_AS_DEPUTY;
    int64_t deadline_ns = sys_clock_ns(CLOCK_MONOTONIC) + LINK_DEATH_S * INT64_C(1000000000);
    for (int pause_ms = 1; sys_clock_ns(CLOCK_MONOTONIC) < deadline_ns;
         pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        struct greeting other = {0};
        long outcome = (is_deputy ? call_task : admit_deputy)(link, &other);
        if (outcome == 0 && catch_up(link, &other))
            return !mending->has_gap;
        if (outcome == -ECONNREFUSED)
            break;
        struct pollfd door = {is_deputy ? -1 : mending->door_fd, POLLIN, 0};
        SYS(poll, &door, 1, pause_ms);
    }
    mending->has_gap = false;
    return false;
}

void mend_begin_image(struct link *link)
{
    link->mending.is_forgetful = true;
    link->mending.postponed_error = 0;
}

void mend_end_image(struct link *link)
{
    link->mending.is_forgetful = false;
    if (link->mending.postponed_error)
        link->broken = !mend(link, link->mending.postponed_error);
}

void mend_step_over_gap(struct link *link)
{
    link->broken &= !link->mending.has_gap;
    link->mending.has_gap = false;
}
