#include "lbd/commands.h"

#include "lbd/daemon.h"
#include "lbd/dispatch.h"
#include "lbd/uplink.h"
#include "wire/rundir.h"

#include <unistd.h>

/* The command has a time-out of its own; this one only frees the memory. */
#define RELAY_PATIENCE_S 7200.0

static void on_relayed(json_t *answer, void *reply)
{
    if (answer)
        reply_send(reply, json_incref(answer));
    else
        reply_fail(reply, "the dispatcher on the master is gone; restart it with `pvmlb start`");
}

static void relay(struct channel *channel, json_t *message, struct reply *reply)
{
    if (self.host == MASTER_HOST) {
        dispatch_serve(channel, message, reply);
        return;
    }
    json_t *copy = json_copy(message);
    if (self.uplink) {
        channel_request(self.uplink, json_string_value(json_object_get(message, "type")), copy,
                        RELAY_PATIENCE_S, on_relayed, reply);
    } else {
        json_decref(copy);
        on_relayed(NULL, reply);
    }
}

static void stop(struct channel *channel, json_t *message, struct reply *reply)
{
    if (self.uplink)
        relay(channel, message, reply);
    else
        uplink_wind_down(reply);
}

/* A new daemon is taking over. */
static void retire(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    daemon_end();
    reply_send(reply, json_object());
}

void commands_admit(int fd)
{
    static const struct channel_route routes[] = {
        {"status", relay},  {"ps", relay},      {"migrate", relay},
        {"roster", relay},  {"admit", relay},   {"await", relay},
        {"pin", relay},     {"why", relay},     {"log", relay},
        {"loads", relay},   {"stints", relay},  {"configure", relay},
        {"examine", relay}, {"drain", relay},   {"history", relay},
        {"wake", relay},    {"sleep", relay},   {"entries", relay},
        {"stop", stop},     {"retire", retire}, {0},
    };
    static const struct channel_role role = {.routes = routes};
    if (rundir_trusted_peer(fd))
        channel_open_local(self.events, fd, &role);
    else
        close(fd);
}
