#include "policy/receivers.h"

#include <string.h>

static void insert_by_rate(struct receivers *table, struct receiver row)
{
    int at = table->count;
    if (at == MOST_RECEIVERS && row.rate <= table->rows[--at].rate)
        return;
    table->count = at + 1;
    for (; at > 0 && table->rows[at - 1].rate < row.rate; at--)
        table->rows[at] = table->rows[at - 1];
    table->rows[at] = row;
}

int receivers_wanted(const struct receivers *table, const struct hosts *hosts, int place, enum policy policy,
                     double now_s)
{
    const struct host *host = &hosts->at[place];
    if (!host_can_receive(host, table->kind, now_s) ||
        (hosts->tuning.protocol == PROTOCOL_PUBLISHED && !host->is_requesting))
        return 0;
    return thresholds_wanted(receivers_thresholds(table, host).lmin, host->report.power,
                             host_runnable(host, policy, now_s));
}

struct thresholds receivers_thresholds(const struct receivers *table, const struct host *host)
{
    return thresholds_for(&host->report.rule, host->report.power, table->best_rate);
}

static void note_wishes(struct receivers *table, const struct hosts *hosts, enum policy policy, double now_s)
{
    table->best_rate = table->count > 0 ? table->rows[0].rate : 0;
    table->light_count = 0;
    for (int i = 0; i < table->count; i++) {
        table->rows[i].wanted = receivers_wanted(table, hosts, table->rows[i].host, policy, now_s);
        table->light_count += table->rows[i].wanted > 0;
    }
}

void receivers_prepare(struct receivers *table, const struct hosts *hosts, struct host_kind kind,
                       enum policy policy, double now_s)
{
    if (table->is_current && memcmp(&table->kind, &kind, sizeof kind) == 0)
        return;
    table->is_current = true;
    table->kind = kind;
    table->count = 0;
    for (int number = 1; number < hosts->limit; number++) {
        /* Fixed thresholds do not move, so a host that is not light now will not be in this round. */
        if (hosts->at[number].report.rule.adaptive
                ? host_can_receive(&hosts->at[number], kind, now_s)
                : receivers_wanted(table, hosts, number, policy, now_s) > 0)
            insert_by_rate(table,
                           (struct receiver){number, 0, host_next_rate(&hosts->at[number], policy, now_s)});
    }
    note_wishes(table, hosts, policy, now_s);
}

void receivers_refresh(struct receivers *table, const struct hosts *hosts, enum policy policy, double now_s)
{
    int count = table->count;
    table->count = 0;
    for (int i = 0; i < count; i++)
        insert_by_rate(table,
                       (struct receiver){table->rows[i].host, 0,
                                         host_next_rate(&hosts->at[table->rows[i].host], policy, now_s)});
    note_wishes(table, hosts, policy, now_s);
}
