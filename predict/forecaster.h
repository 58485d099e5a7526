/* Load samples in, forecasts out. The models run side by side, and the evaluator scores them. */
#ifndef PVMLB_PREDICT_FORECASTER_H
#define PVMLB_PREDICT_FORECASTER_H

#include "predict/model.h"

enum { TRAINING_SAMPLES = 1024 };

#define LARGEST_LOAD 1e9

/* What is worth keeping from one run to the next. */
struct knowledge {
    size_t samples; /* that it was learnt from */
    struct parameters models[MODEL_AUTO];
};

/* A copy of all that a refit needs, so that it can run on another thread. */
struct training {
    float samples[PAST_SAMPLES + TRAINING_SAMPLES];
    bool wanted[MODEL_AUTO];
    struct knowledge knowledge;
    struct effort effort;
    struct random random;
};

struct forecaster_settings {
    enum model model; /* the only one to run, or MODEL_AUTO for all */
    int horizon;
    /* A model is refitted early when its recent error is more than this many times that of `last`. */
    double refit_error;
    uint64_t seed;
};

struct forecaster;

struct forecaster *forecaster_create(struct forecaster_settings settings);
void forecaster_destroy(struct forecaster *forecaster);
void forecaster_set_refit_error(struct forecaster *forecaster, double refit_error);

/* A sample that is negative, above LARGEST_LOAD or not a number is ignored. */
void forecaster_observe(struct forecaster *forecaster, double load);
/* For the sample that is the horizon after the latest. NAN before the first. */
double forecaster_forecast(const struct forecaster *forecaster, enum model model);
/* The load over the next SAMPLES, as a task on CPUS will feel it. For one sample, the same as
 * forecaster_forecast. */
double forecaster_outlook(struct forecaster *forecaster, enum model model, double samples, double cpus);
/* The model itself, or for MODEL_AUTO the one that leads at present. */
enum model forecaster_choice(const struct forecaster *forecaster, enum model model);

/* Fills in TRAINING if a refit is due. After training_run, hand it to forecaster_adopt. */
bool forecaster_wants_training(struct forecaster *forecaster, struct training *training);
void training_run(struct training *training);
/* False if nothing was learnt. */
bool forecaster_adopt(struct forecaster *forecaster, const struct training *training);
/* All three at once. */
void forecaster_train_if_due(struct forecaster *forecaster);

const struct knowledge *forecaster_knowledge(const struct forecaster *forecaster);
void forecaster_set_knowledge(struct forecaster *forecaster, const struct knowledge *knowledge);
/* Fits the WANTED models, or with NULL all of them. False, with nothing done, if the history is constant. */
bool knowledge_fit(struct knowledge *knowledge, const bool wanted[MODEL_AUTO], struct history history,
                   const struct effort *effort, struct random *random);

#endif
