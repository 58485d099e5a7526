#include "sim/world.h"

#include <stdlib.h>

static void build(struct world *world)
{
    const struct scenario *scenario = world->scenario;
    for (int i = 0; i < scenario->group_count; i++)
        world->host_count += scenario->groups[i].count;
    world->hosts = allocate((size_t)world->host_count + 1, sizeof *world->hosts);
    world->jobs = allocate((size_t)scenario->job_count, sizeof *world->jobs);
    world->cluster = allocate(1, sizeof *world->cluster);
    world->jobs_left = scenario->job_count;
    world->agenda.now_s = -scenario->warm_up_s - world->settings->period_s;
    for (int i = 0, number = 1; i < scenario->group_count; i++) {
        for (int left = scenario->groups[i].count; left > 0; left--, number++) {
            world->hosts[number] =
                (struct sim_host){&scenario->groups[i], .uplink_busy_s = world->agenda.now_s,
                                  .downlink_busy_s = world->agenda.now_s};
            machine_start(world, number);
        }
    }
    for (int i = 0; i < scenario->job_count; i++) {
        world->jobs[i].plan = &scenario->jobs[i];
        agenda_add(&world->agenda, scenario->jobs[i].start_s, job_start, i, NULL, 0);
    }
    if (world->settings->policy != POLICY_STATIC)
        daemons_start(world);
}

static void dismantle(struct world *world)
{
    for (int number = 1; number <= world->host_count; number++) {
        forecaster_destroy(world->hosts[number].forecaster);
        free(world->hosts[number].by_serial);
    }
    for (int i = 0; i < world->scenario->job_count; i++)
        free(world->jobs[i].tasks);
    dispatcher_destroy(world->dispatcher);
    agenda_clear(&world->agenda);
    free(world->cluster);
    free(world->jobs);
    free(world->hosts);
}

struct outcome sim_run(const struct scenario *scenario, const struct settings *settings, uint64_t seed)
{
    struct world world = {.scenario = scenario, .settings = settings, .random = {seed}};
    build(&world);
    while (world.jobs_left > 0 && (double)world.agenda.serial < MOST_EVENTS &&
           agenda_step(&world.agenda, &world))
        ;
    world.outcome.finished = world.jobs_left == 0;
    dismantle(&world);
    return world.outcome;
}
