#include "policy/turns.h"

#include <math.h>

#define SPEED_ERROR 1.15
/* A task that is behind by the greatest of these counts e times as much. */
#define SCALE_OF_PROGRESS 0.15
#define SCALE_OF_COST 24
#define LEAST_SCALE_S 0.1
/* Of what the tasks gain to what they lose. */
#define TURN_RATIO 2.2
#define GAINFUL_RATIO 1.3
#define NEUTRAL_RATIO 0.9
/* Tasks whose progress differs by a greater factor are taken to be of different jobs. */
#define PEER_FACTOR 3
#define MOST_SCALES 2

double turns_speed_ratio(struct power from, struct power to)
{
    double ratio = to.speed / from.speed;
    return ratio > SPEED_ERROR || ratio < 1 / SPEED_ERROR ? ratio : 1;
}

/* A task's weight, where that of the moving one is 1. */
static double weight(double lead_s, double scale_s)
{
    return exp(fmin(MOST_SCALES, fmax(-MOST_SCALES, -lead_s / scale_s)));
}

/* Of COUNT tasks that are spread evenly from the least lead to the most. */
static double total_weight(double count, double least_lead_s, double most_lead_s, double scale_s)
{
    double ends = fmin(count, 2);
    return ends * (weight(least_lead_s, scale_s) + weight(most_lead_s, scale_s)) / 2 +
           (count - ends) * weight((least_lead_s + most_lead_s) / 2, scale_s);
}

static bool are_peers(struct progress others, double progress_s, double scale_s)
{
    return others.takes_turns &&
           (others.most_s == 0 || (others.most_s < PEER_FACTOR * (progress_s + scale_s) &&
                                   progress_s < PEER_FACTOR * (others.least_s + scale_s)));
}

double turns_benefit_s(const struct prospect *move, struct worth alone, double lasting_s)
{
    const struct site *from = &move->from;
    const struct site *to = &move->to;
    double ratio = turns_speed_ratio(from->power, to->power);
    struct progress there = {to->progress.takes_turns, to->progress.least_s * ratio,
                             to->progress.most_s * ratio};
    double rate = power_share(from->power, from->others + 1);
    double new_rate = ratio * power_share(to->power, to->others + 1);
    double progress_s = move->task->progress_s;
    double scale_s = fmax(fmax(LEAST_SCALE_S, SCALE_OF_PROGRESS * progress_s),
                          SCALE_OF_COST * alone.cost_s * fmin(rate, new_rate));
    bool is_riskier =
        risk_discount(to->risk, to->is_home) * SPEED_ERROR < risk_discount(from->risk, from->is_home);
    if (is_riskier || !are_peers(from->progress, progress_s, scale_s) ||
        !are_peers(there, progress_s, scale_s))
        return alone.benefit_s;

    double freed = power_share(from->power, from->others) - rate;
    double taken = ratio * power_share(to->power, to->others) - new_rate;
    double left = fmax(0, total_weight(from->ours + 1, from->progress.least_s - progress_s,
                                       from->progress.most_s - progress_s, scale_s) -
                              1);
    double joined = there.most_s > 0 ? total_weight(to->ours, there.least_s - progress_s,
                                                    there.most_s - progress_s, scale_s)
                                     : to->ours;
    double gain = fmax(0, new_rate - rate) + left * freed;
    double loss = fmax(0, rate - new_rate) + joined * taken;
    double plain_gain = fmax(0, new_rate - rate) + from->ours * freed;
    double plain_loss = fmax(0, rate - new_rate) + to->ours * taken;
    bool keeps_total = plain_gain >= NEUTRAL_RATIO * plain_loss;
    /* The way back would lower the total, and so has the whole of TURN_RATIO to overcome. */
    bool is_turn = gain > (plain_gain > GAINFUL_RATIO * plain_loss ? GAINFUL_RATIO : TURN_RATIO) * loss;
    if (alone.benefit_s > 0 && ((keeps_total && gain >= NEUTRAL_RATIO * loss) || is_turn))
        return alone.benefit_s;
    if (!is_turn || progress_s < scale_s / 2)
        return 0;
    /* It fades to nothing as the tasks change places in the race. */
    double heaviest = fmax(1, fmax(left / fmax(1, from->ours), joined / fmax(1, to->ours)));
    return (gain - loss) / heaviest / rate * fmin(lasting_s, scale_s / rate) / 2;
}
