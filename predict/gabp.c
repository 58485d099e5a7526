#include "predict/gabp.h"

#include "base/base.h"
#include "predict/genetic.h"
#include "predict/simple.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { BATCH = 16, EPOCHS = 30, PROGRESS_REPORTS = 50 };

#define LEARNING_RATE 0.01F
#define ADAPTING_RATE 0.0005F
/* Over the number of examples, so that a short history is not learnt by heart. */
#define WEIGHT_DECAY 50.0F
#define HEAVIEST_EXAMPLE 4.0F

/* An example, and how to turn the network's output back into a load. */
struct view {
    struct example example;
    float base;
    float scale;
};

/* The network sees how recent samples and medians lie around a base, and corrects that base. Each example
 * is scaled by its own spread, so what it learns at one level of load holds at another, and a spike of any
 * height stays within the range of tanh. */
static struct view look(const struct gabp *model, const float *now)
{
    struct view view = {
        .example.inputs = {now[0], now[-1], now[-2], now[-3], now[-4], window_median(now, 3),
                           window_median(now, 15), window_median(now, 63),
                           seasonal_value(now, parameter_as_count(model->season, 1, LONGEST_SEASON))}};
    float *inputs = view.example.inputs;
    float spread = 0;
    view.base = window_median(now, parameter_as_count(model->width, 1, WIDEST_WINDOW) | 1);
    for (int i = 0; i < NETWORK_INPUTS - 1; i++) {
        inputs[i] -= view.base;
        spread += inputs[i] * inputs[i];
    }
    view.scale = sqrtf(spread / 4) + model->step;
    for (int i = 0; i < NETWORK_INPUTS - 1; i++)
        inputs[i] /= view.scale;
    inputs[NETWORK_INPUTS - 1] = model->step / (model->step + view.scale) * 2 - 1;
    return view;
}

/* For the sample at NOW. Its weight makes the loss one in units of load, but for the largest spikes. */
static struct example make_example(const struct gabp *model, const float *now)
{
    struct view view = look(model, now - 1);
    view.example.target = (*now - view.base) / view.scale;
    view.example.weight = fminf(view.scale / model->step, HEAVIEST_EXAMPLE);
    return view.example;
}

static float next_sample(const struct model_class *class, const struct parameters *parameters,
                         const float *now)
{
    (void)class;
    const struct gabp *model = &parameters->gabp;
    if (!(model->step > 0))
        return *now;
    struct view view = look(model, now);
    return view.base + view.scale * network_output(&model->network, view.example.inputs);
}

static void adapt(const struct model_class *class, struct parameters *parameters, const float *now)
{
    (void)class;
    struct gabp *model = &parameters->gabp;
    if (!(model->step > 0))
        return;
    struct example example = make_example(model, now);
    network_add_gradient(&model->network, &example, -ADAPTING_RATE, &model->network);
}

/* On random batches, with a rate that falls to zero. */
static void refine(struct network *network, const struct example *examples, size_t count,
                   const struct effort *effort, struct random *random)
{
    struct adam adam = {0};
    size_t batches = MIN(count * EPOCHS / BATCH, effort->batches);
    for (size_t batch = 1; batch <= batches; batch++) {
        struct network gradient = {0};
        for (int i = 0; i < BATCH; i++)
            network_add_gradient(network, &examples[random_below(random, count)], 1, &gradient);
        float rate = LEARNING_RATE * (1 - (float)batch / (float)(batches + 1));
        network_descend(network, &gradient, &adam, rate, WEIGHT_DECAY / (float)count);
        if (effort->progress &&
            batch * PROGRESS_REPORTS / batches != (batch - 1) * PROGRESS_REPORTS / batches)
            effort->progress("back-propagation", (double)batch / (double)batches,
                             network_loss(network, examples, MIN(count, effort->genetic_examples)));
    }
}

/* The base that misses least, and by how much it does. */
static void choose_base(struct gabp *model, struct history history)
{
    static const int widths[] = {1, 9, 41};
    model->step = INFINITY;
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        double total = 0;
        for (size_t i = 1; i < history.count; i++)
            total += fabsf(history.samples[i] - window_median(history.samples + i - 1, widths[w]));
        if (total / (double)history.count < model->step) {
            model->step = (float)(total / (double)history.count);
            model->width = (float)widths[w];
        }
    }
}

static void fit(const struct model_class *class, struct parameters *parameters, struct history history,
                const struct effort *effort, struct random *random)
{
    (void)class;
    struct gabp *old = &parameters->gabp;
    struct gabp model = {.season = (float)best_season(history)};
    choose_base(&model, history);
    if (!(model.step > 1e-20F))
        return;
    size_t count = history.count - 1;
    struct example *examples = allocate(count, sizeof *examples);
    for (size_t i = 0; i < count; i++)
        examples[i] = make_example(&model, history.samples + i + 1);
    size_t recent = MIN(count, effort->genetic_examples);
    model.network = genetic_search(examples + count - recent, recent, effort, random);
    if (old->step > 0 &&
        network_loss(&old->network, examples, count) < network_loss(&model.network, examples, count))
        model.network = old->network;
    refine(&model.network, examples, count, effort, random);
    *old = model;
    free(examples);
}

const struct model_class gabp_model = {.next = next_sample, .adapt = adapt, .fit = fit, .extra_votes = 1};
