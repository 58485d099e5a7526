#include "predict/network.h"

#include <math.h>
#include <stdint.h>

#define HUBER_WIDTH 0.02F

/* The loader picks the version that this CPU can run. Clang 14 cannot link that, nor ThreadSanitizer start.
 */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif
#define INLINED static inline __attribute__((always_inline))

enum { LANES = 8, VECTORS = NETWORK_ROW / LANES };

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));
typedef int32_t mask __attribute__((vector_size(sizeof(vector))));

#define EACH_VECTOR_V _Pragma("GCC unroll 3") for (int v = 0; v < VECTORS; v++)
#define ROW(floats) ((vector *)(floats))

float *network_weight(struct network *network, size_t index)
{
    return &network->weights[index / NETWORK_HIDDEN * NETWORK_ROW + index % NETWORK_HIDDEN];
}

/* The [7/6] Pade approximant of tanh, good to 1e-4 up to where it reaches 1. */
INLINED void squash(vector *sums)
{
    const vector limit = (vector){0} + 4.97F;
    mask sign = (mask)*sums & INT32_MIN;
    mask beyond = (vector)((mask)*sums ^ sign) > limit;
    vector x = (vector)(((mask)*sums & ~beyond) | (((mask)limit | sign) & beyond));
    vector square = x * x;
    *sums = x * (135135 + square * (17325 + square * (378 + square))) /
            (135135 + square * (62370 + square * (3150 + square * 28)));
}

INLINED float forward(const struct network *network, const float *inputs, vector hidden[VECTORS])
{
    vector total = {0};
    EACH_VECTOR_V
    {
        vector even = ROW(network->hidden_bias)[v];
        vector odd = {0};
#pragma GCC unroll 5
        for (int i = 0; i < NETWORK_INPUTS; i += 2) {
            even += ROW(network->input[i])[v] * inputs[i];
            odd += ROW(network->input[i + 1])[v] * inputs[i + 1];
        }
        hidden[v] = even + odd;
        squash(&hidden[v]);
        total += ROW(network->output)[v] * hidden[v];
    }
    return network->output_bias + ((total[0] + total[4]) + (total[1] + total[5])) +
           ((total[2] + total[6]) + (total[3] + total[7]));
}

VECTORISED float network_output(const struct network *network, const float inputs[NETWORK_INPUTS])
{
    vector hidden[VECTORS];
    return forward(network, inputs, hidden);
}

VECTORISED float network_loss(const struct network *network, const struct example *examples, size_t count)
{
    double total = 0;
    for (const struct example *example = examples; example < examples + count; example++) {
        vector hidden[VECTORS];
        float miss = fabsf(forward(network, example->inputs, hidden) - example->target);
        total +=
            example->weight * (miss < HUBER_WIDTH ? miss * miss / (2 * HUBER_WIDTH) : miss - HUBER_WIDTH / 2);
    }
    return (float)(total / (double)count);
}

VECTORISED void network_add_gradient(const struct network *network, const struct example *example,
                                     float scale, struct network *sum)
{
    vector hidden[VECTORS];
    struct example copy = *example; /* which the stores below cannot then be thought to change */
    float slope = (forward(network, copy.inputs, hidden) - copy.target) * (1 / HUBER_WIDTH);
    slope = slope < 1 ? slope : 1;
    slope = (slope > -1 ? slope : -1) * copy.weight * scale;
    sum->output_bias += slope;
    EACH_VECTOR_V
    {
        vector blame = slope * ROW(network->output)[v] * (1 - hidden[v] * hidden[v]);
        ROW(sum->output)[v] += slope * hidden[v];
        ROW(sum->hidden_bias)[v] += blame;
#pragma GCC unroll 10
        for (int i = 0; i < NETWORK_INPUTS; i++)
            ROW(sum->input[i])[v] += blame * copy.inputs[i];
    }
}

INLINED void descend_range(struct network *restrict network, const struct network *restrict gradient,
                           struct adam *restrict adam, float rate, float kept, int from, int to)
{
    for (int i = from; i < to; i++) {
        float slope = gradient->weights[i];
        float mean = adam->mean.weights[i] += 0.1F * (slope - adam->mean.weights[i]);
        float variance = adam->variance.weights[i] += 0.01F * (slope * slope - adam->variance.weights[i]);
        network->weights[i] = kept * (network->weights[i] - rate * mean / (sqrtf(variance) + 1e-4F));
    }
}

VECTORISED void network_descend(struct network *restrict network, const struct network *restrict gradient,
                                struct adam *restrict adam, float rate, float decay)
{
    float steps = (float)++adam->steps;
    float unbiased_rate = rate * sqrtf(1 - powf(0.99F, steps)) / (1 - powf(0.9F, steps));
    /* In two parts, because the compiler vectorises only a loop over whole vectors. */
    descend_range(network, gradient, adam, unbiased_rate, 1 - rate * decay, 0, NETWORK_WEIGHTS - 1);
    descend_range(network, gradient, adam, unbiased_rate, 1 - rate * decay, NETWORK_WEIGHTS - 1,
                  NETWORK_WEIGHTS);
}
