#include "sim/world.h"

struct question {
    int round;
    double lmax[BALANCING_POLICIES];
};

struct statement {
    int host;
    struct report report;
};

struct answer {
    int round;
    struct statement statement;
    struct offer offer;
};

static void on_review(struct world *world, int subject, const void *parcel)
{
    (void)parcel;
    struct sim_user *user = daemon_of(world, subject)->user;
    user->review_is_due = false;
    world->outcome.deciding_s -= monotonic_s();
    dispatcher_review(user->dispatcher, world->agenda.now_s);
    world->outcome.deciding_s += monotonic_s();
}

static void on_period(struct world *world, int subject, const void *parcel)
{
    on_review(world, subject, parcel);
    agenda_add(&world->agenda, world->agenda.now_s + world->settings.tuning.period_s, on_period, subject,
               NULL, 0);
}

static void on_report(struct world *world, int subject, const void *parcel)
{
    const struct statement *statement = parcel;
    struct sim_user *user = daemon_of(world, subject)->user;
    dispatcher_report(user->dispatcher, statement->host, &statement->report, world->agenda.now_s);
    if (!user->review_is_due)
        agenda_add(&world->agenda, world->agenda.now_s, on_review, subject, NULL, 0);
    user->review_is_due = true;
}

void master_report(struct sim_daemon *daemon)
{
    struct statement statement = {daemon->host, daemon->node.report};
    daemon->user->world->outcome.reports++;
    daemon_send(daemon, &daemon->user->daemons[MASTER], on_report, &statement, sizeof statement);
}

static void on_offer(struct world *world, int subject, const void *parcel)
{
    const struct answer *answer = parcel;
    struct sim_user *user = daemon_of(world, subject)->user;
    hosts_report(user->cluster, answer->statement.host, &answer->statement.report, world->agenda.now_s);
    world->outcome.deciding_s -= monotonic_s();
    dispatcher_offer(user->dispatcher, answer->statement.host, answer->round, &answer->offer,
                     world->agenda.now_s);
    world->outcome.deciding_s += monotonic_s();
}

static void on_asked(struct world *world, int subject, const void *parcel)
{
    const struct question *question = parcel;
    struct sim_daemon *daemon = daemon_of(world, subject);
    if (world->hosts[daemon->host].is_off)
        return;
    struct answer answer = {.round = question->round};
    daemon_make_offer(daemon, question->lmax, &answer.offer);
    answer.statement = (struct statement){daemon->host, daemon->node.report};
    daemon_send(daemon, &daemon->user->daemons[MASTER], on_offer, &answer, sizeof answer);
}

static void ask(void *context, int host, int round, const double lmax[BALANCING_POLICIES])
{
    struct sim_user *user = context;
    struct question question = {round, {lmax[0], lmax[1], lmax[2]}};
    user->world->outcome.messages += 2;
    daemon_send(&user->daemons[MASTER], &user->daemons[host], on_asked, &question, sizeof question);
}

static void on_move_ended(struct world *world, int subject, const void *end)
{
    dispatcher_move_ended(daemon_of(world, subject)->user->dispatcher, end, world->agenda.now_s);
}

static void order(void *context, const struct move *move)
{
    move_order(&((struct sim_user *)context)->daemons[MASTER], move, on_move_ended);
}

void master_start(struct sim_user *user)
{
    struct world *world = user->world;
    user->cluster = hosts_create(world->host_count, world->settings.tuning);
    user->dispatcher = dispatcher_create(user->cluster, (struct dispatcher_actions){ask, order, user});
    agenda_add(&world->agenda, world->agenda.now_s, on_period, user->daemons[MASTER].subject, NULL, 0);
}
