/* Models with at most two parameters, which a fit chooses by trying each candidate. */
#ifndef PVMLB_PREDICT_SIMPLE_H
#define PVMLB_PREDICT_SIMPLE_H

#include "predict/median.h"
#include "predict/model.h"

enum { LONGEST_SEASON = 300 };

extern const struct model_class last_model, median_3_model, median_9_model, median_model, fading_median_model,
    reverting_model, mean_model, smooth_model, seasonal_model, analog_model;

/* The lag at which the history best repeats itself. */
int best_season(struct history history);
/* The median of the samples one, two and three seasons before the next; of a long season, the first. */
float seasonal_value(const float *now, int season);

#endif
