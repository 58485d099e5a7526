/* Linear models: the Box-Jenkins family, and LMS filters. */
#ifndef PVMLB_PREDICT_LINEAR_H
#define PVMLB_PREDICT_LINEAR_H

#include "predict/model.h"

/* Where the values of a Box-Jenkins model are. Its orders are p, d and q. */
enum {
    LINEAR_IS_FITTED,
    LINEAR_CONSTANT,
    LINEAR_WEIGHTS, /* p for past values, newest first, then q for past errors */
};

extern const struct model_class ma_model, ar_model, arma_model, arima_model;

/* An LMS filter's values are just its weights, less those that would give the last sample. */
extern const struct model_class lms_model, nlms_model;

#endif
