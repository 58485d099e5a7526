#include "predict/gabp.h"

#include "base/base.h"
#include "predict/genetic.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { GENERATIONS = 15, GENETIC_EXAMPLES = 128, BATCH = 16, EPOCHS = 40, MOST_BATCHES = 1500 };

#define LEARNING_RATE 0.01F

/* The network sees differences from the last sample, and forecasts one. So what it has learnt at one level
 * of load holds at another, and knowing nothing means forecasting no change. */
static void make_inputs(const float *window, float step, float inputs[NETWORK_INPUTS])
{
    float last = window[NETWORK_INPUTS - 1];
    for (int i = 0; i < NETWORK_INPUTS - 1; i++)
        inputs[i] = (window[i] - last) / step;
    inputs[NETWORK_INPUTS - 1] = last / (last + step);
}

float gabp_forecast(const struct gabp *model, const float window[NETWORK_INPUTS])
{
    float last = window[NETWORK_INPUTS - 1];
    if (model->step == 0)
        return last;
    float inputs[NETWORK_INPUTS];
    make_inputs(window, model->step, inputs);
    return fmaxf(0, last + model->step * network_output(&model->network, inputs));
}

/* Twice the mean of the changes that are not zero. */
static float typical_step(const float *history, size_t count)
{
    float total = 0;
    float changes = 0;
    for (size_t i = 1; i < count; i++) {
        total += fabsf(history[i] - history[i - 1]);
        changes += history[i] != history[i - 1] ? 1 : 0;
    }
    return changes > 0 ? 2 * total / changes : 0;
}

/* Adam, on random batches, with a rate that falls to zero. */
static void refine(struct network *network, const struct example *examples, size_t count,
                   struct random *random)
{
    struct network mean = {0};
    struct network variance = {0};
    size_t batches = MIN(count * EPOCHS / BATCH, MOST_BATCHES);
    for (size_t batch = 1; batch <= batches; batch++) {
        struct network gradient = {0};
        for (int i = 0; i < BATCH; i++)
            network_add_gradient(network, &examples[random_below(random, count)], &gradient);
        float rate = LEARNING_RATE * (1 - (float)batch / (float)(batches + 1)) *
                     sqrtf(1 - powf(0.99F, (float)batch)) / (1 - powf(0.9F, (float)batch));
        for (int i = 0; i < NETWORK_WEIGHTS; i++) {
            float slope = gradient.weights[i];
            mean.weights[i] += 0.1F * (slope - mean.weights[i]);
            variance.weights[i] += 0.01F * (slope * slope - variance.weights[i]);
            network->weights[i] -= rate * mean.weights[i] / (sqrtf(variance.weights[i]) + 1e-4F);
        }
    }
}

bool gabp_fit(struct gabp *model, const float *history, size_t count, struct random *random)
{
    float step = typical_step(history, count);
    if (count <= NETWORK_INPUTS || step == 0)
        return false;
    count -= NETWORK_INPUTS;
    struct example *examples = allocate(count, sizeof *examples);
    for (size_t i = 0; i < count; i++) {
        make_inputs(history + i, step, examples[i].inputs);
        examples[i].target = (history[i + NETWORK_INPUTS] - history[i + NETWORK_INPUTS - 1]) / step;
    }
    size_t recent = MIN(count, GENETIC_EXAMPLES);
    struct network network = genetic_search(examples + count - recent, recent, GENERATIONS, random);
    if (model->step > 0 &&
        network_loss(&model->network, examples, count) < network_loss(&network, examples, count))
        network = model->network;
    refine(&network, examples, count, random);
    *model = (struct gabp){network, step};
    free(examples);
    return true;
}
