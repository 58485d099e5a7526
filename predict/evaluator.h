/* Scores each model's forecasts against what came, and blends the models that are doing best. */
#ifndef PVMLB_PREDICT_EVALUATOR_H
#define PVMLB_PREDICT_EVALUATOR_H

#include "predict/model.h"

/* One round's forecasts: each model's, that of `auto`, and what that was before it heeded a step. */
enum { FORECAST_BLEND = MODEL_AUTO + 1, FORECASTS };

/* All zero at the start. */
struct evaluator {
    /* Mean absolute errors that fade, of each model and of the blend. */
    float recent[MODEL_AUTO + 1];
    float lasting[MODEL_AUTO + 1];
    int misses;    /* in a row, up to two, by the blend and of more than a typical error */
    float doubt;   /* of steps, in typical errors; it grows with each that turns out to be a burst */
    float samples; /* that they rest on, until that no longer matters */
};

void evaluator_score(struct evaluator *evaluator, const float forecasts[FORECASTS], float sample);

enum model evaluator_best(const struct evaluator *evaluator);
/* Whether the model's recent error is more than LIMIT times that of repeating the last sample. */
bool evaluator_faults(const struct evaluator *evaluator, enum model model, float limit);

/* Adds the forecast of `auto` to those of the library. NOW points at the latest sample. */
void evaluator_blend(const struct evaluator *evaluator, float forecasts[FORECASTS], const float *now);

#endif
