#include "policy/hosts.h"

#include "base/base.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A task that has not shown up by then never will: it failed, or it counts as outside load. */
#define PROMISE_S 2.0
#define MISSED_HEARTBEATS 4
#define FIRST_LINK_GUESS_BYTES_PER_S 110e6

struct hosts *hosts_create(int room, struct tuning tuning)
{
    struct hosts *hosts = allocate(1, sizeof *hosts);
    *hosts = (struct hosts){tuning, FIRST_LINK_GUESS_BYTES_PER_S,
                            .at = allocate((size_t)room + 1, sizeof *hosts->at)};
    return hosts;
}

void hosts_destroy(struct hosts *hosts)
{
    if (hosts)
        free(hosts->at);
    free(hosts);
}

void hosts_report(struct hosts *hosts, int place, const struct report *report, double now_s)
{
    struct host *host = &hosts->at[place];
    int arrived = host->has_reported ? report->arrivals - host->report.arrivals : report->arrivals;
    host->promised = MAX(0, host_promised(host, now_s) - MAX(0, arrived));
    if (!host->has_reported)
        host->asked_in_vain_s = host->shunned_until_s = -INFINITY;
    if (report->link_bytes_per_s > 0)
        hosts->link_guess_bytes_per_s = report->link_bytes_per_s;
    host->number = host->number ? host->number : place;
    host->report = *report;
    host->reported_s = now_s;
    host->has_reported = true;
    hosts->limit = MAX(hosts->limit, place + 1);
}

void hosts_forget(struct hosts *hosts, int place)
{
    struct host *host = &hosts->at[place];
    *host = (struct host){host->number, .incoming = host->incoming, .leaving = host->leaving};
}

bool host_is_live(const struct host *host, double now_s)
{
    double heartbeat_s = host->report.heartbeat_s;
    return host->has_reported &&
           (heartbeat_s == 0 || now_s - host->reported_s < MISSED_HEARTBEATS * heartbeat_s);
}

int host_promised(const struct host *host, double now_s)
{
    return now_s - host->promised_s < PROMISE_S ? host->promised : 0;
}

double host_runnable(const struct host *host, enum policy policy, double now_s)
{
    return host->report.own + host->report.paused + host->report.outside[policy] + host->incoming +
           host_promised(host, now_s);
}

double host_next_rate(const struct host *host, enum policy policy, double now_s)
{
    return power_rate(host->report.power, host_runnable(host, policy, now_s) + 1) *
           risk_discount(host->report.risk, false);
}

bool host_can_receive(const struct host *host, struct host_kind kind, double now_s)
{
    return host_is_live(host, now_s) && !host->report.is_drained && now_s >= host->shunned_until_s &&
           memcmp(&host->report.kind, &kind, sizeof kind) == 0;
}
