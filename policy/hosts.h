/* The dispatcher's picture of the cluster, or a node's of its group: each host's last report, plus what it
 * has since been sent. */
#ifndef PVMLB_POLICY_HOSTS_H
#define PVMLB_POLICY_HOSTS_H

#include "policy/thresholds.h"
#include "wire/hook_protocol.h"

struct host {
    int number; /* in PVM */
    bool has_reported;
    bool is_requesting; /* as published: it has turned light, and its round is not over */
    struct report report;
    double reported_s;
    /* Charged at once, or a burst of decisions would all pick the same host (Mitzenmacher, 2000). */
    int promised; /* spawned tasks that it has not yet reported */
    double promised_s;
    int incoming; /* tasks that are moving there */
    int leaving;  /* tasks that are moving away */
    double shunned_until_s;
    double asked_in_vain_s; /* when it last had no task that was worth moving */
    double offered_bytes;   /* of the smallest task in its last offer */
};

struct hosts {
    struct tuning tuning;
    double link_guess_bytes_per_s; /* for hosts that have not measured theirs: the last that one has */
    int limit;                     /* above the highest place in use */
    struct host *at;               /* from 1. The dispatcher keeps each host at its number. */
};

/* With places up to ROOM. */
struct hosts *hosts_create(int room, struct tuning tuning);
void hosts_destroy(struct hosts *hosts);

void hosts_report(struct hosts *hosts, int place, const struct report *report, double now_s);
void hosts_forget(struct hosts *hosts, int place);
/* Whether it has reported lately. */
bool host_is_live(const struct host *host, double now_s);

int host_promised(const struct host *host, double now_s);
double host_runnable(const struct host *host, enum policy policy, double now_s);
/* What one more task could count on there. */
double host_next_rate(const struct host *host, enum policy policy, double now_s);

/* Whether it could take a task from a host of KIND. */
bool host_can_receive(const struct host *host, struct host_kind kind, double now_s);

#endif
