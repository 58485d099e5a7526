#include "lbd/revival.h"

#include "lbd/daemon.h"
#include "lbd/members.h"
#include "lbd/roster.h"

#include <linux/sockios.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#define WATCH_S 0.5
#define SILENCE_S 2.0
/* So that in a large cluster the dispatcher is not asked, or replaced, by all at once. */
#define HOSTS_PER_SECOND 8.0
#define LONGEST_PAUSE_S 60.0

static bool dispatcher_has_resigned;
static bool dispatcher_is_stuck;

/* If its kernel has taken all that we sent, the silence is the daemon's and not the network's. PVM itself
 * would hang for minutes on a host that is cut off. */
static bool is_reachable(const struct channel *channel)
{
    int unsent = 1;
    return ioctl(channel_socket(channel), SIOCOUTQ, &unsent) == 0 && unsent == 0;
}

/* Each try that has not helped is followed by a longer pause. */
static bool is_time_to_try(bool is_needed, double first_pause_s)
{
    static double next_s;
    static double pause_s;
    double now_s = monotonic_s();
    if (!is_needed) {
        next_s = now_s + first_pause_s;
        pause_s = SILENCE_S;
    }
    if (!is_needed || now_s < next_s)
        return false;
    next_s = now_s + pause_s;
    pause_s = fmin(2 * fmax(pause_s, WATCH_S), LONGEST_PAUSE_S);
    return true;
}

static void on_member_pong(json_t *answer, void *context)
{
    struct member *member = context;
    member->is_pinged = false;
    member->is_stuck = !answer && member->channel && is_reachable(member->channel);
}

static void watch_members(void)
{
    bool any_lacks = false;
    for (int number = MASTER_HOST + 1; number < cluster->limit; number++) {
        struct member *member = &members[number];
        const struct host *host = &cluster->at[number];
        bool is_late = member_is_up(number) && host->report.heartbeat_s > 0 &&
                       monotonic_s() - host->reported_s > 1.5 * host->report.heartbeat_s;
        if (is_late && !member->is_pinged) {
            member->is_pinged = true;
            channel_request(member->channel, "ping", json_object(), SILENCE_S / 2, on_member_pong, member);
        }
        member->is_stuck &= is_late;
        any_lacks |= member->name && (!member->channel || member->is_stuck) && !member->start_failed &&
                     !member->has_resigned;
    }
    if (is_time_to_try(any_lacks, 0))
        roster_extend();
}

static void on_dispatcher_pong(json_t *answer, void *context)
{
    (void)context;
    dispatcher_is_stuck = !answer && self.uplink && is_reachable(self.uplink);
}

static void watch_dispatcher(void)
{
    static double pinged_s;
    double turn_s = (self.host - MASTER_HOST) / HOSTS_PER_SECOND;
    if (self.uplink && monotonic_s() - pinged_s >= fmax(1, turn_s)) {
        pinged_s = monotonic_s();
        channel_request(self.uplink, "ping", json_object(), SILENCE_S, on_dispatcher_pong, NULL);
    }
    if (!is_time_to_try(!dispatcher_has_resigned && (!self.uplink || dispatcher_is_stuck), fmin(turn_s, 1)))
        return;
    json_t *request = json_pack("{s:O}", "settings", self.configuration);
    char *text = must(json_dumps(request, JSON_COMPACT));
    daemon_spawn((char *[]){self.daemon_path, "--revive", text, NULL}, NULL, 0, NULL);
    free(text);
    json_decref(request);
}

static void watch(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    if (!self.stopping && self.has_cluster_key)
        (self.host == MASTER_HOST ? watch_members : watch_dispatcher)();
}

void revival_start(void)
{
    daemon_timer(WATCH_S, EV_PERSIST, watch, NULL);
}

void revival_resign(void)
{
    if (self.uplink && self.host != MASTER_HOST)
        channel_send(self.uplink, "resign", json_object());
    for (int number = MASTER_HOST + 1; number <= MAX_HOSTS; number++)
        if (members[number].channel)
            channel_send(members[number].channel, "resign", json_object());
}

void revival_hear_resignation(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)message;
    struct member *member = channel_owner(channel);
    if (member)
        member->has_resigned = true;
    else
        dispatcher_has_resigned = true;
    reply_send(reply, json_object());
}
