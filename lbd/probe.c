#include "lbd/probe.h"

#include "lbd/daemon.h"
#include "lbd/monitor.h"

#include <linux/tcp.h>
#include <unistd.h>

#define BURST_S 0.05
#define PATIENCE_S 10.0

enum { BURST_BYTES = 4 << 20, CHUNK_BYTES = 64 * 1024 };

static char chunk[CHUNK_BYTES];
static double began_s;
static double sent_bytes;
static double round_trip_s;

double socket_round_trip_s(int fd)
{
    struct tcp_info link = {0};
    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &link, &(socklen_t){sizeof link});
    return link.tcpi_min_rtt / 1e6;
}

static void await(int fd, short what, event_callback_fn callback)
{
    struct timeval patience = timeval_of(PATIENCE_S);
    event_base_once(self.events, fd, what, callback, NULL, &patience);
}

static void swallow(int fd, short what, void *context)
{
    (void)context;
    if (what & EV_READ && recv(fd, NULL, BURST_BYTES, MSG_TRUNC | MSG_DONTWAIT) > 0)
        await(fd, EV_READ, swallow);
    else
        close(fd);
}

void probe_sink(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)message;
    reply_send(reply, json_object());
    int fd = channel_detach(channel);
    if (fd >= 0)
        await(fd, EV_READ, swallow);
}

static void on_swallowed(int fd, short what, void *context)
{
    (void)context;
    if (what & EV_READ && recv(fd, NULL, 1, MSG_TRUNC | MSG_DONTWAIT) == 0)
        monitor_note_link(sent_bytes / (monotonic_s() - began_s), round_trip_s);
    close(fd);
}

static void pour(int fd, short what, void *context)
{
    (void)context;
    ssize_t bytes = what & EV_WRITE ? send(fd, chunk, sizeof chunk, MSG_DONTWAIT) : 0;
    sent_bytes += bytes > 0 ? (double)bytes : 0;
    if (bytes > 0 && sent_bytes < BURST_BYTES && monotonic_s() - began_s < BURST_S) {
        await(fd, EV_WRITE, pour);
    } else {
        shutdown(fd, SHUT_WR);
        await(fd, EV_READ, on_swallowed);
    }
}

static void on_answer(json_t *answer, void *channel)
{
    int fd = answer ? channel_detach(channel) : -1;
    channel_close(channel);
    if (fd < 0)
        return;
    /* Or the kernel would take seconds' worth of a slow link at once. */
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){CHUNK_BYTES}, sizeof(int));
    round_trip_s = socket_round_trip_s(fd);
    began_s = monotonic_s();
    await(fd, EV_WRITE, pour);
}

static void knock(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    static const struct channel_role role = {0};
    struct channel *channel =
        channel_connect(self.events, &self.dispatcher_address, &(struct key){{0}}, &self.cluster_key, &role);
    channel_request(channel, "probe", json_object(), PATIENCE_S, on_answer, channel);
}

void probe_start(void)
{
    struct timeval turn = timeval_of(BURST_S * (self.host - MASTER_HOST));
    event_base_once(self.events, -1, EV_TIMEOUT, knock, NULL, &turn);
}
