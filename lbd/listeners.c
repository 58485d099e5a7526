#include "lbd/listeners.h"

#include "lbd/commands.h"
#include "lbd/daemon.h"
#include "lbd/dispatch.h"
#include "lbd/hook_server.h"
#include "lbd/moves.h"
#include "lbd/peers.h"
#include "lbd/probe.h"
#include "lbd/reach.h"
#include "lbd/visits.h"
#include "wire/rundir.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct door {
    void (*admit)(int fd);
    struct event *event;
};

static void reopen(int fd, short what, void *context)
{
    (void)fd, (void)what;
    event_add(((struct door *)context)->event, NULL);
}

static void on_connection(int listener, short what, void *context)
{
    (void)what;
    struct door *door = context;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0) {
        door->admit(fd);
    } else if (errno == EMFILE || errno == ENFILE) {
        struct timeval pause = {0, 100000};
        event_del(door->event);
        event_base_once(self.events, -1, EV_TIMEOUT, reopen, door, &pause);
    }
}

static bool open_door(struct door *door, int type, const void *address, socklen_t address_bytes)
{
    int fd = socket(((const struct sockaddr *)address)->sa_family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, address, address_bytes) != 0 || listen(fd, SOMAXCONN) != 0)
        return false;
    door->event = must(event_new(self.events, fd, EV_READ | EV_PERSIST, on_connection, door));
    return event_add(door->event, NULL) == 0;
}

static bool open_local_door(struct door *door, int type, const char *name, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, rundir_path(name).text, sizeof address.sun_path);
    unlink(address.sun_path);
    return open_door(door, type, &address, sizeof address) ||
           error_set(error, "cannot listen on %s: %s", address.sun_path, strerror(errno));
}

static bool is_member(const struct key *identity)
{
    return sodium_is_zero(identity->bytes, sizeof identity->bytes);
}

static bool find_secret(const struct key *identity, struct key *secret)
{
    if (!is_member(identity))
        return self.host == MASTER_HOST && dispatch_expects(identity) &&
               key_agree(secret, &self.keys, identity);
    *secret = self.cluster_key;
    return self.has_cluster_key;
}

static void admit_peer(int fd)
{
    static const struct channel_route routes[] = {{"visit", visits_request},
                                                  {"join", dispatch_join},
                                                  {"notice", peers_notice},
                                                  {"move", moves_order},
                                                  {"probe", probe_sink},
                                                  {"ping", reach_pong},
                                                  {0}};
    static const struct channel_role role = {.routes = routes, .find_secret = find_secret};
    channel_accept(self.events, fd, &role);
}

bool listeners_start(struct error *error)
{
    static struct door commands = {.admit = commands_admit};
    static struct door tasks = {.admit = hook_server_admit};
    static struct door peers = {.admit = admit_peer};
    struct sockaddr_in address = {.sin_family = AF_INET};
    socklen_t size = sizeof address;
    if (!open_door(&peers, SOCK_STREAM, &address, size) ||
        getsockname(event_get_fd(peers.event), (struct sockaddr *)&address, &size) != 0)
        return error_set(error, "cannot listen on a TCP port: %s", strerror(errno));
    self.port = ntohs(address.sin_port);
    return open_local_door(&tasks, SOCK_SEQPACKET, RUNDIR_HOOK, error) &&
           open_local_door(&commands, SOCK_STREAM, RUNDIR_CONTROL, error);
}
