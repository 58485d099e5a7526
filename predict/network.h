/* The 10x18x1 network: a tanh hidden layer and a linear output, 217 weights and biases in all. */
#ifndef PVMLB_PREDICT_NETWORK_H
#define PVMLB_PREDICT_NETWORK_H

#include <stddef.h>

enum {
    NETWORK_INPUTS = 10,
    NETWORK_HIDDEN = 18,
    NETWORK_WEIGHTS = (NETWORK_INPUTS + 2) * NETWORK_HIDDEN + 1,
};

/* All zero, it outputs zero. */
struct network {
    union {
        struct {
            float input[NETWORK_INPUTS][NETWORK_HIDDEN];
            float hidden_bias[NETWORK_HIDDEN];
            float output[NETWORK_HIDDEN];
            float output_bias;
        };
        float weights[NETWORK_WEIGHTS];
    };
};

struct example {
    float inputs[NETWORK_INPUTS];
    float target;
};

float network_output(const struct network *network, const float inputs[NETWORK_INPUTS]);

/* The mean Huber loss, which a few large spikes do not dominate. */
float network_loss(const struct network *network, const struct example *examples, size_t count);

/* Back-propagation: adds the gradient of one example's loss to GRADIENT. */
void network_add_gradient(const struct network *network, const struct example *example,
                          struct network *gradient);

#endif
