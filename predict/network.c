#include "predict/network.h"

#include <math.h>

#define HUBER_WIDTH 0.1F

static float clamp(float value, float limit)
{
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* The [7/6] Pade approximant, good to 1e-4. Unlike tanhf, the compiler can vectorise it. */
static float fast_tanh(float x)
{
    x = clamp(x, 4.97F);
    float square = x * x;
    return x * (135135 + square * (17325 + square * (378 + square))) /
           (135135 + square * (62370 + square * (3150 + square * 28)));
}

static float forward(const struct network *network, const float *inputs,
                     float hidden[restrict NETWORK_HIDDEN])
{
    for (int unit = 0; unit < NETWORK_HIDDEN; unit++)
        hidden[unit] = network->hidden_bias[unit];
    for (int i = 0; i < NETWORK_INPUTS; i++)
        for (int unit = 0; unit < NETWORK_HIDDEN; unit++)
            hidden[unit] += network->input[i][unit] * inputs[i];
    for (int unit = 0; unit < NETWORK_HIDDEN; unit++)
        hidden[unit] = fast_tanh(hidden[unit]);
    float output = network->output_bias;
    for (int unit = 0; unit < NETWORK_HIDDEN; unit++)
        output += network->output[unit] * hidden[unit];
    return output;
}

float network_output(const struct network *network, const float inputs[NETWORK_INPUTS])
{
    float hidden[NETWORK_HIDDEN];
    return forward(network, inputs, hidden);
}

float network_loss(const struct network *network, const struct example *examples, size_t count)
{
    float total = 0;
    for (size_t i = 0; i < count; i++) {
        float miss = fabsf(network_output(network, examples[i].inputs) - examples[i].target);
        total += miss < HUBER_WIDTH ? miss * miss / (2 * HUBER_WIDTH) : miss - HUBER_WIDTH / 2;
    }
    return total / (float)count;
}

void network_add_gradient(const struct network *network, const struct example *example,
                          struct network *gradient)
{
    float hidden[NETWORK_HIDDEN];
    float blame[NETWORK_HIDDEN];
    float slope = clamp((forward(network, example->inputs, hidden) - example->target) / HUBER_WIDTH, 1);
    gradient->output_bias += slope;
    for (int unit = 0; unit < NETWORK_HIDDEN; unit++) {
        blame[unit] = slope * network->output[unit] * (1 - hidden[unit] * hidden[unit]);
        gradient->output[unit] += slope * hidden[unit];
        gradient->hidden_bias[unit] += blame[unit];
    }
    for (int i = 0; i < NETWORK_INPUTS; i++)
        for (int unit = 0; unit < NETWORK_HIDDEN; unit++)
            gradient->input[i][unit] += blame[unit] * example->inputs[i];
}
