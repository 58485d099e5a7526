/* The one interface behind which all forecasting models stand. */
#ifndef PVMLB_PREDICT_MODEL_H
#define PVMLB_PREDICT_MODEL_H

#include "predict/network.h"
#include "predict/random.h"

#include <stdbool.h>

enum {
    PAST_SAMPLES = 512, /* that a model may look at */
    MOST_PARAMETERS = NETWORK_WEIGHTS + 8,
    LONGEST_HORIZON = 256,
};

/* Among equals `auto` prefers the earlier. MODEL_AUTO is not itself in the library. */
enum model {
    MODEL_MEDIAN_3,
    MODEL_LAST,
    MODEL_MEDIAN_9,
    MODEL_MEDIAN,
    MODEL_FADING_MEDIAN,
    MODEL_REVERTING,
    MODEL_MEAN,
    MODEL_SMOOTH,
    MODEL_SEASONAL,
    MODEL_ANALOG,
    MODEL_MA,
    MODEL_AR,
    MODEL_ARMA,
    MODEL_ARIMA,
    MODEL_LMS,
    MODEL_NLMS,
    MODEL_GABP,
    MODEL_AUTO,
};
extern const char *const model_names[]; /* ends with NULL */

/* What a model has learnt. All zero, it has learnt nothing, and its forecasts are still usable. */
struct parameters {
    union {
        float values[MOST_PARAMETERS];
        struct gabp {
            float step;   /* a typical change of the load; 0 while untrained */
            float season; /* in samples */
            float width;  /* of the median that the network corrects; 1 for the last sample */
            struct network network;
        } gabp;
    };
};

/* How hard a fit tries. */
struct effort {
    int population;
    int generations;
    size_t genetic_examples;
    size_t batches; /* of back-propagation */
    int threads;
    /* May be NULL. DONE runs from 0 to 1. */
    void (*progress)(const char *stage, double done, double loss);
};

/* Samples to learn from, oldest first. PAST_SAMPLES more lie before them, perhaps copies of the first. */
struct history {
    const float *samples;
    size_t count;
};

/* In all of these NOW points at the latest sample, which has PAST_SAMPLES before it. */
struct model_class {
    /* The next sample. May be negative or not finite; model_forecast sees to that. */
    float (*next)(const struct model_class *model, const struct parameters *parameters, const float *now);
    /* Optional: learns a little from the latest sample. */
    void (*adapt)(const struct model_class *model, struct parameters *parameters, const float *now);
    /* Optional: learns from a whole history, which is not constant. */
    void (*fit)(const struct model_class *model, struct parameters *parameters, struct history history,
                const struct effort *effort, struct random *random);
    bool is_level;   /* it forecasts the same for every horizon */
    int extra_votes; /* in the blend, for a model of a kind that has no other in the library */
    int order[3];    /* whatever sets it apart from others with the same functions */
};

extern const struct model_class *const model_library[MODEL_AUTO];

/* HORIZON samples ahead: finite, and not negative. Uses that many places after NOW as scratch. */
float model_forecast(enum model model, const struct parameters *parameters, float *now, int horizon);

/* A parameter that counts samples, as a number from LEAST to MOST whatever a file may have said. */
int parameter_as_count(float value, int least, int most);

#endif
