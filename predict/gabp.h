/* The GA-BP model. The GA gives the network its starting weights, unless those that it has are better, and
 * back-propagation refines them: at each fit, and by one step at each sample. */
#ifndef PVMLB_PREDICT_GABP_H
#define PVMLB_PREDICT_GABP_H

#include "predict/model.h"

extern const struct model_class gabp_model;

#endif
