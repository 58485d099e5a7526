#include "lbd/reach.h"

#include "lbd/daemon.h"
#include "lbd/members.h"
#include "lbd/messages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PING_PATIENCE_S 3.0

/* Every pair up to this many hosts. Beyond that, every host still calls and is called. */
enum { MOST_CALLED = 16 };

struct round {
    struct reply *reply;
    json_t *failed;
    size_t unanswered;
};

struct ping {
    struct round *round;
    struct channel *channel;
    json_t *name;
};

void reach_pong(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    reply_send(reply, json_object());
}

static void count_answer(struct round *round)
{
    if (--round->unanswered > 0)
        return;
    reply_send(round->reply, json_pack("{s:o}", "failed", round->failed));
    free(round);
}

static void on_pong(json_t *answer, void *context)
{
    struct ping *ping = context;
    if (!answer)
        json_array_append(ping->round->failed, ping->name);
    channel_close(ping->channel);
    count_answer(ping->round);
    json_decref(ping->name);
    free(ping);
}

void reach_peers(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    static const struct channel_role role = {0};
    const json_t *hosts = json_object_get(message, "hosts");
    size_t count = json_array_size(hosts);
    size_t own = 0;
    while (own < count && message_int(json_array_get(hosts, own), "host") != self.host)
        own++;
    struct round *round = allocate(1, sizeof *round);
    *round = (struct round){reply, json_array(), 1};
    for (size_t i = 1; i < MIN(count, MOST_CALLED); i++) {
        const json_t *host = json_array_get(hosts, (own + i) % count);
        struct sockaddr_in address;
        struct ping *ping = allocate(1, sizeof *ping);
        address_from_json(&address, host);
        *ping = (struct ping){
            round, channel_connect(self.events, &address, &(struct key){{0}}, &self.cluster_key, &role),
            json_incref(json_object_get(host, "name"))};
        round->unanswered++;
        channel_request(ping->channel, "ping", json_object(), PING_PATIENCE_S, on_pong, ping);
    }
    count_answer(round);
}

/* Each host that differs from the kind that most have. */
static json_t *list_unlike(void)
{
    int usual = 0;
    int most = 0;
    for (int number = 1; number < cluster->limit; number++) {
        int alike = 0;
        for (int other = number; other < cluster->limit && member_is_up(number); other++)
            alike +=
                member_is_up(other) && memcmp(&cluster->at[number].report.kind,
                                              &cluster->at[other].report.kind, sizeof(struct host_kind)) == 0;
        usual = alike > most ? number : usual;
        most = MAX(most, alike);
    }
    json_t *unlike = json_array();
    for (int number = 1; number < cluster->limit; number++) {
        const char *obstacle =
            host_kind_obstacle(cluster->at[usual].report.kind, cluster->at[number].report.kind);
        if (member_is_up(number) && number != usual && obstacle)
            json_array_append_new(unlike,
                                  json_pack("[s,s,s]", member_name(number), member_name(usual), obstacle));
    }
    return unlike;
}

static void on_reached(json_t *answers, void *reply)
{
    json_t *unreachable = json_array();
    const char *key = NULL;
    json_t *answer = NULL;
    json_object_foreach (answers, key, answer) {
        const json_t *failed = json_object_get(answer, "failed");
        for (size_t i = 0; i < json_array_size(failed); i++)
            json_array_append_new(unreachable, json_pack("[s,O]", member_name((int)strtol(key, NULL, 10)),
                                                         json_array_get(failed, i)));
    }
    reply_send(reply, json_pack("{s:o,s:o}", "unreachable", unreachable, "unlike", list_unlike()));
}

void reach_examine(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    json_t *hosts = json_array();
    for (int number = cluster->limit - 1, asker = 0; number > 0; number--) {
        if (!member_is_up(number))
            continue;
        asker = asker ? asker : number;
        json_array_append_new(hosts, members_address(number, asker));
    }
    members_ask_all("reach", json_pack("{s:o}", "hosts", hosts), true, PING_PATIENCE_S + 1, on_reached,
                    reply);
}
