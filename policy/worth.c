#include "policy/worth.h"

#include <math.h>

#define SETUP_CPU_S 0.003
#define COPY_BYTES_PER_CPU_S 1.5e9
#define RELAY_S_PER_CALL 50e-6
/* Load that has lasted for a time is trusted to last this many times as long. */
#define PERSISTENCE 3.0
/* A smaller gain is within the error of the figures, and could be mirrored by the next move. */
#define LEAST_SPEED_UP 1.1

static double cpu_share(struct site site)
{
    return power_share(site.power, site.others + 1);
}

double worth_copying_s(double image_bytes, struct site from, struct site to)
{
    return (SETUP_CPU_S + image_bytes / COPY_BYTES_PER_CPU_S) / fmin(cpu_share(from), cpu_share(to));
}

/* The time saved on the work of at most LASTING_S. A process that has used b seconds of CPU tends to need
 * about b more (Harchol-Balter and Downey, 1996). */
static double saving_s(const struct candidate *task, struct site from, struct site to, double lasting_s)
{
    double speed_up = power_rate(to.power, to.others + 1) / power_rate(from.power, from.others + 1);
    double remaining_s = task->cpu_s / cpu_share(from);
    return speed_up < LEAST_SPEED_UP ? 0 : fmin(remaining_s, lasting_s * task->demand) * (1 - 1 / speed_up);
}

struct worth worth_of_move(const struct candidate *task, struct site from, struct site to, double outside,
                           struct rise rise, double link_bytes_per_s)
{
    struct site before_rise = from;
    before_rise.others = fmax(0, from.others - fmax(0, outside - rise.floor));
    double relay_s = task->calls_per_cpu_s * task->cpu_s * RELAY_S_PER_CALL;
    struct worth worth = {
        .benefit_s = fmax(saving_s(task, before_rise, to, INFINITY),
                          saving_s(task, from, to, PERSISTENCE * rise.age_s)),
        .cost_s = worth_copying_s(task->image_bytes, from, to) + task->image_bytes / link_bytes_per_s,
    };
    if (from.is_home)
        worth.cost_s += relay_s;
    if (to.is_home && worth.benefit_s > 0)
        worth.benefit_s += relay_s;
    return worth;
}
