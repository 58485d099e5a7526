#include "policy/grouping.h"
#include "sim/world.h"

#include <stdlib.h>
#include <string.h>

struct word {
    int from;
    struct notice notice;
    bool is_request;
};

struct grant {
    int from;
    int count;
};

static void review(struct sim_daemon *daemon)
{
    struct world *world = daemon->user->world;
    world->outcome.deciding_s -= monotonic_s();
    group_review(daemon->group, world->agenda.now_s);
    world->outcome.deciding_s += monotonic_s();
}

static void on_grant(struct world *world, int subject, const void *parcel)
{
    const struct grant *grant = parcel;
    group_given(daemon_of(world, subject)->group, grant->from, grant->count, world->agenda.now_s);
    review(daemon_of(world, subject));
}

static void on_word(struct world *world, int subject, const void *parcel)
{
    const struct word *word = parcel;
    struct sim_daemon *daemon = daemon_of(world, subject);
    if (world->hosts[daemon->host].is_off)
        return;
    group_hear(daemon->group, word->from, &word->notice, 2 * world->scenario->delay_s, world->agenda.now_s);
    if (word->is_request) {
        struct grant grant = {daemon->host, group_give(daemon->group, word->from, world->agenda.now_s)};
        daemon_send(daemon, &daemon->user->daemons[word->from], on_grant, &grant, sizeof grant);
    }
    review(daemon);
}

static void tell(void *context, int host, const struct notice *notice, bool is_request)
{
    struct sim_daemon *daemon = context;
    struct outcome *outcome = &daemon->user->world->outcome;
    struct word word = {daemon->host, *notice, is_request};
    outcome->messages += is_request ? 2 : 0;
    outcome->reports += !is_request;
    daemon_send(daemon, &daemon->user->daemons[host], on_word, &word, sizeof word);
}

static void on_move_ended(struct world *world, int subject, const void *end)
{
    group_move_ended(daemon_of(world, subject)->group, end, world->agenda.now_s);
    review(daemon_of(world, subject));
}

static void order(void *daemon, const struct move *move)
{
    move_order(daemon, move, on_move_ended);
}

void peers_start(struct sim_user *user)
{
    int count = user->world->host_count;
    struct recruit *recruits = allocate((size_t)count, sizeof *recruits);
    for (int i = 0; i < count; i++) {
        const struct report *report = &user->daemons[i + 1].node.report;
        recruits[i] =
            (struct recruit){i + 1, report->kind, must(strdup(daemon_settings(&user->daemons[i + 1]).group)),
                             .capacity = report->power.cpus * report->power.speed};
    }
    grouping_form(recruits, count, (int)user->world->settings.group_size);
    int members[MOST_GROUP_HOSTS];
    for (int first = 0, size = 0; first < count; first += size) {
        size = grouping_members(recruits + first, recruits + count, members);
        for (int i = 0; i < size; i++) {
            struct sim_daemon *daemon = &user->daemons[members[i]];
            daemon->group = group_create(&daemon->node, members[i], members, size,
                                         (struct group_actions){tell, daemon_make_offer, order, daemon});
            free((char *)recruits[first + i].name);
        }
    }
    free(recruits);
}
