/* The 10x18x1 network: a tanh hidden layer and a linear output, 217 weights and biases in all. */
#ifndef PVMLB_PREDICT_NETWORK_H
#define PVMLB_PREDICT_NETWORK_H

#include <stddef.h>

enum {
    NETWORK_INPUTS = 10,
    NETWORK_HIDDEN = 18,
    NETWORK_FREE_WEIGHTS = (NETWORK_INPUTS + 2) * NETWORK_HIDDEN + 1,
    /* Rows are padded to whole vectors. The padding is zero, and training leaves it so. */
    NETWORK_ROW = 24,
    NETWORK_WEIGHTS = (NETWORK_INPUTS + 2) * NETWORK_ROW + 1,
};

/* All zero, it outputs zero. */
struct network {
    union {
        struct {
            float input[NETWORK_INPUTS][NETWORK_ROW];
            float hidden_bias[NETWORK_ROW];
            float output[NETWORK_ROW];
            float output_bias;
        };
        float weights[NETWORK_WEIGHTS];
    };
};

struct example {
    float inputs[NETWORK_INPUTS];
    float target;
    float weight; /* of its loss */
};

/* Weight number INDEX, below NETWORK_FREE_WEIGHTS. */
float *network_weight(struct network *network, size_t index);

float network_output(const struct network *network, const float inputs[NETWORK_INPUTS]);

/* The mean Huber loss, which is nearly the absolute error. */
float network_loss(const struct network *network, const struct example *examples, size_t count);

/* Back-propagation: adds SCALE times the gradient of one example's loss to SUM. With a negative scale and
 * the network itself for SUM, that is a step of gradient descent. */
void network_add_gradient(const struct network *network, const struct example *example, float scale,
                          struct network *sum);

/* Adam's running means. All zero at the start. */
struct adam {
    struct network mean;
    struct network variance;
    int steps;
};

/* Each weight also shrinks by RATE times DECAY. */
void network_descend(struct network *network, const struct network *gradient, struct adam *adam, float rate,
                     float decay);

#endif
