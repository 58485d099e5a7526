#include "migrate/order.h"

#include "migrate/traveller.h"

#include <fcntl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { DAEMON_PATIENCE_S = 1 };

static int connect_to_daemon(const struct task_page *page)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, page->hook_socket, sizeof address.sun_path);
    struct timeval patience = {.tv_sec = DAEMON_PATIENCE_S};
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    int fd = (int)SYS(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
    if (fd < 0)
        return -1;
    SYS(setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SYS(setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (SYS(connect, fd, &address, sizeof address) == 0 &&
        SYS(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == SYS(geteuid))
        return fd;
    SYS(close, fd);
    return -1;
}

/* The program gets the lowest free descriptors, as it would at home, so the link and its door take the
 * highest that select can watch. */
static int move_out_of_the_way(int fd)
{
    struct rlimit limit = {0};
    SYS(getrlimit, RLIMIT_NOFILE, &limit);
    long moved = -1;
    for (long from = (long)MIN(limit.rlim_cur, FD_SETSIZE) - 1; moved < 0 && from > fd; from--)
        moved = SYS(fcntl, from, F_GETFD) < 0 ? SYS(dup3, fd, from, O_CLOEXEC) : -1;
    SYS(close, fd);
    return (int)MAX(moved, -1);
}

static bool receive_order(struct order *order, struct link *target)
{
    struct hook_request request = {.version = PROTOCOL_VERSION, .kind = HOOK_COLLECT};
    struct hook_order answer = {0};
    struct iovec part = {&answer, sizeof answer};
    union {
        char bytes[CMSG_SPACE(sizeof(int))];
        struct cmsghdr header;
    } rights = {{0}};
    int fd = -1;
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    if (SYS(sendto, order->daemon_fd, &request, sizeof request, MSG_NOSIGNAL) != sizeof request ||
        SYS(recvmsg, order->daemon_fd, &message, MSG_CMSG_CLOEXEC) != sizeof answer)
        return false;
    order->host = (int)answer.host;
    order->held = answer.held;
    order->homeward = answer.host == 0;
    if (rights.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&rights.header), sizeof fd);
    link_open(target, fd < 0 ? -1 : move_out_of_the_way(fd));
    fd = target->broken ? -1 : door_open(&target->mending.own_door);
    target->mending.door_fd = fd < 0 ? -1 : move_out_of_the_way(fd);
    if (target->mending.door_fd < 0 && !order->homeward) {
        link_close(target);
        order_finish(order, MOVE_NO_DESCRIPTOR);
        order->daemon_fd = -1;
        return false;
    }
    link_set_patience(target, TRANSFER_PATIENCE_S);
    return true;
}

bool order_collect(struct order *order, struct link *target)
{
    struct task_page *page = traveller.departure.page;
    if (!task_page_swap_order(page, ORDER_PENDING, ORDER_TAKEN))
        return false;
    *order = (struct order){.started_ns = sys_clock_ns(CLOCK_MONOTONIC)};
    order->daemon_fd = connect_to_daemon(page);
    if (order->daemon_fd >= 0 && receive_order(order, target))
        return true;
    SYS(close, order->daemon_fd);
    task_page_swap_order(page, ORDER_TAKEN, ORDER_NONE);
    return false;
}

enum move_outcome order_commit(const struct order *order, struct link *target, enum move_outcome sent)
{
    uint32_t outcome = sent;
    if (outcome == MOVE_DONE && !link_expect(target, MESSAGE_READY, &outcome, sizeof outcome))
        outcome = MOVE_LINK_FAILED;
    struct mending *mending = &target->mending;
    struct go go = {.door = mending->own_door, .deputy_fds = {target->fd, mending->door_fd}};
    traveller_read_home_clocks(go.clocks_ns);
    /* If only the answer is lost, the copy computes for a while in vain: all that it does passes here. */
    if (outcome == MOVE_DONE &&
        !(link_send(target, MESSAGE_GO, &go, sizeof go) &&
          link_expect(target, MESSAGE_RUNNING, &mending->other_door, sizeof mending->other_door) &&
          door_locate(&mending->other_door, target->fd)))
        outcome = MOVE_LINK_FAILED;
    if (outcome != MOVE_DONE) {
        link_close(target);
        return outcome;
    }
    link_set_patience(target, 0);
    traveller.departure.page->away_host = order->host;
    traveller.departure.page->moves++;
    return MOVE_DONE;
}

void order_finish(const struct order *order, enum move_outcome outcome)
{
    struct task_page *page = traveller.departure.page;
    struct move_report report = {.outcome = outcome,
                                 .image_bytes = order->image_bytes,
                                 .frozen_ns = sys_clock_ns(CLOCK_MONOTONIC) - order->started_ns};
    page->obstacle = outcome <= MOVE_LAST_TASK_FAULT ? outcome : MOVE_DONE;
    task_page_swap_order(page, ORDER_TAKEN, ORDER_NONE);
    SYS(sendto, order->daemon_fd, &report, sizeof report, MSG_NOSIGNAL);
    SYS(close, order->daemon_fd);
}
