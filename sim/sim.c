#include "sim/world.h"

#include <stdlib.h>

static void build(struct world *world)
{
    const struct scenario *scenario = world->scenario;
    for (int i = 0; i < scenario->group_count; i++)
        world->host_count += scenario->groups[i].count;
    world->hosts = allocate((size_t)world->host_count + 1, sizeof *world->hosts);
    world->jobs = allocate((size_t)scenario->job_count, sizeof *world->jobs);
    world->jobs_left = scenario->job_count;
    world->agenda.now_s = -scenario->warm_up_s - world->settings.tuning.period_s;
    for (int i = 0, number = 1; i < scenario->group_count; i++) {
        for (int left = scenario->groups[i].count; left > 0; left--, number++) {
            world->hosts[number].group = &scenario->groups[i];
            machine_start(world, number);
        }
    }
    for (int i = 0; i < scenario->job_count; i++) {
        struct sim_user *user = &world->users[scenario->jobs[i].user - 1];
        world->jobs[i] = (struct sim_job){&scenario->jobs[i], .user = user};
        user->world = world;
        if (world->settings.policy != POLICY_STATIC && !user->daemons)
            daemons_start(user);
        agenda_add(&world->agenda, scenario->jobs[i].start_s, job_start, i, NULL, 0);
    }
}

static void dismantle(struct world *world)
{
    for (int i = 0; i < MOST_USERS; i++)
        daemons_end(&world->users[i]);
    for (int number = 1; number <= world->host_count; number++)
        free(world->hosts[number].by_serial);
    for (int i = 0; i < world->scenario->job_count; i++)
        free(world->jobs[i].tasks);
    agenda_clear(&world->agenda);
    free(world->jobs);
    free(world->hosts);
}

struct outcome sim_run(const struct scenario *scenario, const json_t *configuration, enum policy policy,
                       uint64_t seed)
{
    struct world world = {scenario, configuration, configuration_for(configuration, NULL, NULL),
                          .random = {seed}};
    world.settings.policy = policy;
    build(&world);
    while (world.jobs_left > 0 && !world.outcome.is_overcrowded &&
           (double)world.agenda.serial < MOST_EVENTS && agenda_step(&world.agenda, &world))
        ;
    world.outcome.finished = world.jobs_left == 0;
    dismantle(&world);
    return world.outcome;
}
