#include "policy/hosts.h"

#include "policy/node.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* A task that has not shown up by then never will: it failed, or it counts as outside load. */
#define PROMISE_S 2.0
#define MISSED_HEARTBEATS 4

void hosts_report(struct hosts *hosts, int number, const struct report *report, double now_s)
{
    struct host *host = &hosts->by_number[number];
    int arrived = host->has_reported ? report->arrivals - host->report.arrivals : report->arrivals;
    host->promised = MAX(0, host_promised(host, now_s) - MAX(0, arrived));
    if (!host->has_reported)
        host->asked_in_vain_s = host->shunned_until_s = -INFINITY;
    host->report = *report;
    host->reported_s = now_s;
    host->has_reported = true;
    hosts->limit = MAX(hosts->limit, number + 1);
}

void hosts_forget(struct hosts *hosts, int number)
{
    hosts->by_number[number] = (struct host){.incoming = hosts->by_number[number].incoming,
                                             .leaving = hosts->by_number[number].leaving};
}

bool hosts_is_live(const struct hosts *hosts, int number, double now_s)
{
    const struct host *host = &hosts->by_number[number];
    return host->has_reported &&
           now_s - host->reported_s < MISSED_HEARTBEATS * fmax(HEARTBEAT_S, hosts->period_s);
}

int host_promised(const struct host *host, double now_s)
{
    return now_s - host->promised_s < PROMISE_S ? host->promised : 0;
}

double host_runnable(const struct host *host, enum policy policy, double now_s)
{
    return host->report.own + host->report.outside[policy] + host->incoming + host_promised(host, now_s);
}

double host_next_rate(const struct host *host, enum policy policy, double now_s)
{
    return power_rate(host->report.power, host_runnable(host, policy, now_s) + 1);
}

bool hosts_can_receive(const struct hosts *hosts, int number, struct host_kind kind, double now_s)
{
    const struct host *host = &hosts->by_number[number];
    return hosts_is_live(hosts, number, now_s) && now_s >= host->shunned_until_s &&
           memcmp(&host->report.kind, &kind, sizeof kind) == 0;
}

double hosts_best_rate(const struct hosts *hosts, struct host_kind kind, enum policy policy, double now_s)
{
    double best = 0;
    for (int number = 1; number < hosts->limit; number++)
        if (hosts_can_receive(hosts, number, kind, now_s))
            best = fmax(best, host_next_rate(&hosts->by_number[number], policy, now_s));
    return best;
}
