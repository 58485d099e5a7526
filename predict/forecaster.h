/* Load samples in, the next one's forecast out. All models run side by side, each with a running error. */
#ifndef PVMLB_PREDICT_FORECASTER_H
#define PVMLB_PREDICT_FORECASTER_H

#include "predict/gabp.h"

/* Among equals `auto` prefers the earlier. */
enum model { MODEL_MEDIAN, MODEL_LAST, MODEL_SMOOTH, MODEL_GABP, MODEL_AUTO };
extern const char *const model_names[]; /* ends with NULL */

enum { HISTORY_SAMPLES = 1024 };

/* A copy of what training needs, so that it can run on another thread. */
struct training {
    float history[HISTORY_SAMPLES];
    size_t count;
    struct gabp model;
    struct random random;
};

struct forecaster;

struct forecaster *forecaster_create(uint64_t seed);
void forecaster_destroy(struct forecaster *forecaster);

/* A sample that is negative or not finite is ignored. */
void forecaster_observe(struct forecaster *forecaster, double load);
/* The model that MODEL stands for at present. */
enum model forecaster_choice(const struct forecaster *forecaster, enum model model);
double forecaster_forecast(const struct forecaster *forecaster, enum model model);

/* Fills in TRAINING if the network is due to learn. After training_run, hand it to forecaster_adopt. */
bool forecaster_wants_training(struct forecaster *forecaster, struct training *training);
void training_run(struct training *training);
void forecaster_adopt(struct forecaster *forecaster, const struct training *training);

#endif
