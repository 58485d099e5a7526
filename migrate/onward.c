#include "migrate/onward.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

enum { PASSWORD_PATIENCE_S = 1, ACCEPT_PATIENCE_MS = 30 * 1000 };

static struct link direct;

enum move_outcome onward_arrange(struct order *order, struct link *task, struct link *target)
{
    struct directions directions = {.held = order->held};
    if (!link_send(target, MESSAGE_OPEN, NULL, 0) ||
        !link_expect(target, MESSAGE_DOOR, &directions.door, sizeof directions.door) ||
        !door_locate(&directions.door, target->fd))
        return MOVE_LINK_FAILED;
    struct move_report sent = {0};
    link_send(task, MESSAGE_SEND_ONWARD, &directions, sizeof directions);
    if (!link_expect(task, MESSAGE_SENT, &sent, sizeof sent))
        return MOVE_LINK_FAILED;
    order->image_bytes = sent.image_bytes;
    return sent.outcome;
}

static bool knows_password(const struct door *door)
{
    uint64_t password[2] = {0};
    link_set_patience(&direct, PASSWORD_PATIENCE_S);
    bool read = link_expect(&direct, MESSAGE_DOOR, password, sizeof password);
    link_set_patience(&direct, TRANSFER_PATIENCE_S);
    return read && door_opens_to(door, password);
}

static struct link *admit_sender(struct link *deputy)
{
    struct door door;
    struct pollfd events[] = {{door_open(&door), POLLIN, 0}, {deputy->fd, POLLIN, 0}};
    bool waiting = events[0].fd >= 0 && link_send(deputy, MESSAGE_DOOR, &door, sizeof door);
    /* The deputy says nothing more until it has our verdict, so any news from it is that it has given up. */
    while (waiting && SYS(poll, events, 2, ACCEPT_PATIENCE_MS) > 0 && !events[1].revents) {
        link_open(&direct, (int)SYS(accept, events[0].fd));
        if (knows_password(&door)) {
            SYS(close, events[0].fd);
            return &direct;
        }
        link_close(&direct);
    }
    return NULL;
}

struct link *onward_await_image(struct link *deputy)
{
    if (link_peek_type(deputy) != MESSAGE_OPEN)
        return deputy;
    return link_expect(deputy, MESSAGE_OPEN, NULL, 0) ? admit_sender(deputy) : NULL;
}

struct link *onward_connect(const struct door *door)
{
    int enabled = 1;
    link_open(&direct, (int)SYS(socket, AF_INET, SOCK_STREAM));
    link_set_patience(&direct, TRANSFER_PATIENCE_S);
    SYS(setsockopt, direct.fd, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    direct.broken |= door_knock(door, direct.fd) != 0;
    link_send(&direct, MESSAGE_DOOR, door->password, sizeof door->password);
    return &direct;
}
