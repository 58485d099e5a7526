#include "lbd/revival.h"

#include "lbd/daemon.h"
#include "lbd/members.h"
#include "lbd/roster.h"
#include "wire/control.h"

#include <linux/sockios.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define WATCH_S 0.25
/* A daemon that has not been heard for so long is pinged, and then has as long again to answer. */
#define SILENCE_S 1.5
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
    static double pause_s = SILENCE_S;
    double now_s = monotonic_s();
    if (!is_needed) {
        next_s = now_s + first_pause_s;
        pause_s = SILENCE_S;
    }
    if (!is_needed || now_s < next_s)
        return false;
    next_s = now_s + pause_s;
    pause_s = fmin(2 * pause_s, LONGEST_PAUSE_S);
    return true;
}

static void on_member_pong(json_t *answer, void *context)
{
    struct member *member = context;
    member->is_pinged = false;
    member->answered_s = answer ? monotonic_s() : member->answered_s;
    member->is_stuck = !answer && member->channel && is_reachable(member->channel);
}

static void watch_members(void)
{
    bool any_lacks = false;
    for (int number = MASTER_HOST + 1; number < cluster->limit; number++) {
        struct member *member = &members[number];
        bool is_late = member_is_up(number) &&
                       monotonic_s() - fmax(cluster->at[number].reported_s, member->answered_s) > SILENCE_S;
        if (is_late && !member->is_pinged) {
            member->is_pinged = true;
            channel_request(member->channel, "ping", json_object(), SILENCE_S, on_member_pong, member);
        }
        member->is_stuck &= is_late;
        any_lacks |= member->name && (!member->channel || member->is_stuck) && !member->start_failed &&
                     !member->has_resigned;
    }
    if (!(any_lacks && rundir_is_locked()) && is_time_to_try(any_lacks, 0))
        roster_extend();
}

static void on_dispatcher_pong(json_t *answer, void *context)
{
    (void)context;
    dispatcher_is_stuck = !answer && self.uplink && is_reachable(self.uplink);
}

static void replace_dispatcher(void)
{
    json_t *request = json_pack("{s:O}", "settings", self.configuration);
    int file = memfd_create("pvmlb-request", MFD_CLOEXEC);
    if (json_dumpfd(request, file, JSON_COMPACT) == 0 && lseek(file, 0, SEEK_SET) == 0)
        daemon_spawn((char *[]){self.daemon_path, "--revive", NULL}, &file, 1, NULL);
    if (file >= 0)
        close(file);
    json_decref(request);
}

static void watch_dispatcher(void)
{
    static double pinged_s;
    /* The first host has a head start, so that the others need not try at all. */
    double pause_s = self.host == MASTER_HOST + 1 ? 0 : 2 * WATCH_S;
    if (self.uplink && monotonic_s() - pinged_s >= SILENCE_S) {
        pinged_s = monotonic_s();
        channel_request(self.uplink, "ping", json_object(), SILENCE_S, on_dispatcher_pong, NULL);
    }
    if (is_time_to_try(!dispatcher_has_resigned && (!self.uplink || dispatcher_is_stuck), pause_s))
        replace_dispatcher();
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
