#include "lbd/peers.h"

#include "lbd/daemon.h"
#include "lbd/messages.h"
#include "lbd/monitor.h"
#include "lbd/moves.h"
#include "lbd/probe.h"
#include "policy/group.h"

#include <stdlib.h>

#define GRANT_PATIENCE_S 1.0

static struct group *group;
static json_t *roll;
static struct channel *channels[MOST_GROUP_HOSTS]; /* by position in the roll; opened when first needed */

/* Past the end of the roll if the host is not in it. */
static size_t position_of(int host)
{
    size_t position = 0;
    while (position < json_array_size(roll) && message_int(json_array_get(roll, position), "host") != host)
        position++;
    return position;
}

static void on_closed(struct channel *channel)
{
    for (size_t i = 0; i < MOST_GROUP_HOSTS; i++)
        channels[i] = channels[i] == channel ? NULL : channels[i];
}

static struct channel *channel_to(int host)
{
    static const struct channel_role role = {.closed = on_closed};
    size_t position = position_of(host);
    struct sockaddr_in address;
    address_from_json(&address, json_array_get(roll, position));
    if (!channels[position])
        channels[position] =
            channel_connect(self.events, &address, &(struct key){{0}}, &self.cluster_key, &role);
    return channels[position];
}

void peers_review(void)
{
    if (group && !self.stopping)
        group_review(group, monotonic_s());
}

static void on_grant(json_t *answer, void *host)
{
    group_given(group, (int)(intptr_t)host, message_int(answer, "given"), monotonic_s());
    peers_review();
}

static void tell(void *context, int host, const struct notice *notice, bool is_request)
{
    (void)context;
    json_t *message = json_pack("{s:i,s:o}", "host", self.host, "notice", notice_to_json(notice));
    if (is_request)
        channel_request(channel_to(host), "notice", message, GRANT_PATIENCE_S, on_grant,
                        (void *)(intptr_t)host);
    else
        channel_send(channel_to(host), "notice", message);
}

static void make_offer(void *context, const double lmax[BALANCING_POLICIES], struct offer *offer)
{
    (void)context;
    monitor_make_offer(lmax, offer);
}

static const char *name_of(int host)
{
    return message_text(json_array_get(roll, position_of(host)), "name");
}

static void on_moved(json_t *answer, void *context)
{
    struct move *move = context;
    struct move_end end = moves_conclude(move, answer, name_of(move->from), name_of(move->to));
    group_move_ended(group, &end, monotonic_s());
    free(move);
    peers_review();
}

static void order(void *context, const struct move *move)
{
    (void)context;
    struct move *copy = allocate(1, sizeof *copy);
    *copy = *move;
    moves_ask_home(channel_to(host_of_tid(move->tid)), move,
                   json_copy(json_array_get(roll, position_of(move->to))), on_moved, copy);
}

void peers_notice(struct channel *channel, json_t *message, struct reply *reply)
{
    struct notice notice;
    int host = message_int(message, "host");
    int given = 0;
    if (group && !self.stopping && notice_from_json(&notice, json_object_get(message, "notice"))) {
        group_hear(group, host, &notice, socket_round_trip_s(channel_socket(channel)), monotonic_s());
        given = reply ? group_give(group, host, monotonic_s()) : 0;
    }
    reply_send(reply, json_pack("{s:i}", "given", given));
    peers_review();
}

void peers_regroup(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    json_t *hosts = json_object_get(message, "hosts");
    int numbers[MOST_GROUP_HOSTS];
    reply_send(reply, json_object());
    if (json_equal(hosts, roll) || json_array_size(hosts) > MOST_GROUP_HOSTS)
        return;
    for (size_t i = 0; i < MOST_GROUP_HOSTS; i++) {
        if (channels[i])
            channel_close(channels[i]);
        channels[i] = NULL;
        numbers[i] = message_int(json_array_get(hosts, i), "host");
    }
    json_decref(roll);
    roll = json_incref(hosts);
    group_destroy(group);
    group = group_create(monitor_node(), self.host, numbers, (int)json_array_size(hosts),
                         (struct group_actions){tell, make_offer, order, NULL});
}
