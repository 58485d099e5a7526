#include "policy/worth.h"

#include "policy/turns.h"

#include <math.h>

static double cpu_share(struct site site)
{
    return power_share(site.power, site.others + 1);
}

double worth_copying_s(double image_bytes, struct site from, struct site to, const struct costs *costs)
{
    return (costs->setup_cpu_s + image_bytes / 1e9 * costs->gigabyte_cpu_s) /
           fmin(cpu_share(from), cpu_share(to));
}

bool worth_is_chatty(double calls_per_cpu_s, double round_trip_s, const struct costs *costs)
{
    return 1 + calls_per_cpu_s * (costs->call_s + round_trip_s) > costs->least_speed_up;
}

double worth_pace(const struct prospect *move, struct site site, const struct costs *costs)
{
    double relay_s = site.is_home ? 0 : move->task->calls_per_cpu_s * (costs->call_s + site.round_trip_s);
    return move->from.power.speed / power_rate(site.power, site.others + 1) /
               risk_discount(site.risk, site.is_home) +
           relay_s;
}

/* The time saved on the work of at most LASTING_S. A process that has used b seconds of CPU tends to need
 * about b more (Harchol-Balter and Downey, 1996). */
static double saving_s(const struct prospect *move, struct site from, double lasting_s,
                       const struct costs *costs)
{
    double speed_up = worth_pace(move, from, costs) / worth_pace(move, move->to, costs);
    double remaining_s = move->task->cpu_s * worth_pace(move, from, costs);
    return speed_up < costs->least_speed_up
               ? 0
               : fmin(remaining_s, lasting_s * move->task->demand) * (1 - 1 / speed_up);
}

struct worth worth_of_move(const struct prospect *move, const struct costs *costs)
{
    const struct candidate *task = move->task;
    double risen = fmax(0, move->from.others - move->from.ours - move->rise.floor);
    double lasting_s = costs->persistence * move->rise.age_s;
    struct site before_rise = move->from;
    before_rise.others -= risen;
    struct worth worth = {.cost_s = worth_copying_s(task->image_bytes, move->from, move->to, costs) +
                                    task->image_bytes / move->link_bytes_per_s};
    if (move->is_relief)
        worth.benefit_s =
            fmax(saving_s(move, before_rise, INFINITY, costs), saving_s(move, move->from, lasting_s, costs));
    if (move->may_take_turns)
        worth.benefit_s = turns_benefit_s(move, worth, lasting_s > 0 ? lasting_s : INFINITY);
    return worth;
}
