#include "predict/model.h"

#include "predict/gabp.h"
#include "predict/linear.h"
#include "predict/simple.h"

#include <math.h>

#define LARGEST_FORECAST 1e12F

const char *const model_names[] = {"median-3",  "last",  "median-9", "median",   "fading-median",
                                   "reverting", "mean",  "smooth",   "seasonal", "analog",
                                   "ma",        "ar",    "arma",     "arima",    "lms",
                                   "nlms",      "ga-bp", "auto",     NULL};

const struct model_class *const model_library[MODEL_AUTO] = {
    &median_3_model,  &last_model, &median_9_model, &median_model,   &fading_median_model,
    &reverting_model, &mean_model, &smooth_model,   &seasonal_model, &analog_model,
    &ma_model,        &ar_model,   &arma_model,     &arima_model,    &lms_model,
    &nlms_model,      &gabp_model,
};

float model_forecast(enum model model, const struct parameters *parameters, float *now, int horizon)
{
    const struct model_class *class = model_library[model];
    int steps = class->is_level ? 1 : horizon;
    for (int step = 0; step < steps; step++, now++) {
        float next = class->next(class, parameters, now);
        now[1] = fabsf(next) < LARGEST_FORECAST ? (next > 0 ? next : 0) : *now;
    }
    return *now;
}

int parameter_as_count(float value, int least, int most)
{
    return value >= (float)most ? most : value >= (float)least ? (int)value : least;
}
