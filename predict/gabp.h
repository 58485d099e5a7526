/* The GA-BP forecaster: the next load from the last ten. */
#ifndef PVMLB_PREDICT_GABP_H
#define PVMLB_PREDICT_GABP_H

#include "predict/network.h"
#include "predict/random.h"

#include <stdbool.h>

/* All zero, it is untrained, and forecasts the last sample. */
struct gabp {
    struct network network;
    float step; /* a typical change of the load, which is the network's unit; 0 while untrained */
};

/* WINDOW is oldest first. */
float gabp_forecast(const struct gabp *model, const float window[NETWORK_INPUTS]);

/* Learns from HISTORY. The GA gives the starting weights, unless the model's own are better, and
 * back-propagation refines them. False, with the model unchanged, if the history never changes. */
bool gabp_fit(struct gabp *model, const float *history, size_t count, struct random *random);

#endif
