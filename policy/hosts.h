/* The dispatcher's picture of the cluster: each host's last report, plus what it has since been sent. */
#ifndef PVMLB_POLICY_HOSTS_H
#define PVMLB_POLICY_HOSTS_H

#include "policy/thresholds.h"
#include "wire/hook_protocol.h"

struct host {
    bool has_reported;
    struct report report;
    double reported_s;
    /* Charged at once, or a burst of decisions would all pick the same host (Mitzenmacher, 2000). */
    int promised; /* spawned tasks that it has not yet reported */
    double promised_s;
    double incoming; /* demand of the tasks that are moving there */
    int leaving;     /* tasks that are moving away */
    double shunned_until_s;
    double asked_in_vain_s; /* when it last had no task that was worth moving */
};

struct hosts {
    struct threshold_rule rule;
    double period_s;
    int limit; /* above the highest host number in use */
    struct host by_number[MAX_HOSTS + 1];
};

void hosts_report(struct hosts *hosts, int number, const struct report *report, double now_s);
void hosts_forget(struct hosts *hosts, int number);
/* Whether it has reported lately. */
bool hosts_is_live(const struct hosts *hosts, int number, double now_s);

int host_promised(const struct host *host, double now_s);
double host_runnable(const struct host *host, enum policy policy, double now_s);
/* What one more task would get there. */
double host_next_rate(const struct host *host, enum policy policy, double now_s);

/* The best next rate among the hosts that can take a task from one of KIND. */
double hosts_best_rate(const struct hosts *hosts, struct host_kind kind, enum policy policy, double now_s);
bool hosts_can_receive(const struct hosts *hosts, int number, struct host_kind kind, double now_s);

#endif
