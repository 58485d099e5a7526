#include "predict/forecaster.h"

#include "base/base.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { FIRST_TRAINING_SAMPLES = 24, MOST_SAMPLES_BETWEEN_TRAININGS = 256 };

#define ERROR_MEMORY 0.98F
#define SMOOTHING 0.3F

const char *const model_names[] = {"median", "last", "smooth", "ga-bp", "auto", NULL};

struct forecaster {
    float history[HISTORY_SAMPLES]; /* a ring */
    size_t seen;
    size_t next_training;
    float forecasts[MODEL_AUTO];
    float errors[MODEL_AUTO];
    struct gabp gabp;
    struct random random;
};

struct forecaster *forecaster_create(uint64_t seed)
{
    struct forecaster *forecaster = allocate(1, sizeof *forecaster);
    forecaster->random.state = seed;
    forecaster->next_training = FIRST_TRAINING_SAMPLES;
    return forecaster;
}

void forecaster_destroy(struct forecaster *forecaster)
{
    free(forecaster);
}

/* Oldest first. The first sample stands in for those before it. */
static void copy_recent(const struct forecaster *forecaster, float *to, size_t count)
{
    for (size_t age = 1; age <= count; age++)
        to[count - age] =
            forecaster->history[(forecaster->seen - MIN(age, forecaster->seen)) % HISTORY_SAMPLES];
}

static float median_of_three(const float values[3])
{
    return fmaxf(fminf(values[0], values[1]), fminf(fmaxf(values[0], values[1]), values[2]));
}

void forecaster_observe(struct forecaster *forecaster, double load)
{
    float sample = (float)load;
    float *forecasts = forecaster->forecasts;
    if (!isfinite(sample) || sample < 0)
        return;
    for (int model = 0; model < MODEL_AUTO && forecaster->seen > 0; model++)
        forecaster->errors[model] =
            forecaster->errors[model] * ERROR_MEMORY + fabsf(forecasts[model] - sample);
    forecaster->history[forecaster->seen++ % HISTORY_SAMPLES] = sample;

    float window[NETWORK_INPUTS];
    copy_recent(forecaster, window, NETWORK_INPUTS);
    forecasts[MODEL_LAST] = sample;
    forecasts[MODEL_MEDIAN] = median_of_three(window + NETWORK_INPUTS - 3);
    forecasts[MODEL_SMOOTH] += (forecaster->seen > 1 ? SMOOTHING : 1) * (sample - forecasts[MODEL_SMOOTH]);
    forecasts[MODEL_GABP] = gabp_forecast(&forecaster->gabp, window);
}

enum model forecaster_choice(const struct forecaster *forecaster, enum model model)
{
    if (model != MODEL_AUTO)
        return model;
    enum model best = MODEL_MEDIAN;
    for (enum model rival = MODEL_LAST; rival < MODEL_AUTO; rival++)
        if (forecaster->errors[rival] < forecaster->errors[best])
            best = rival;
    return best;
}

double forecaster_forecast(const struct forecaster *forecaster, enum model model)
{
    return forecaster->forecasts[forecaster_choice(forecaster, model)];
}

bool forecaster_wants_training(struct forecaster *forecaster, struct training *training)
{
    if (forecaster->seen < forecaster->next_training)
        return false;
    forecaster->next_training = forecaster->seen + MIN(forecaster->seen, MOST_SAMPLES_BETWEEN_TRAININGS);
    training->count = MIN(forecaster->seen, HISTORY_SAMPLES);
    copy_recent(forecaster, training->history, training->count);
    training->model = forecaster->gabp;
    training->random.state = random_bits(&forecaster->random);
    return true;
}

void training_run(struct training *training)
{
    gabp_fit(&training->model, training->history, training->count, &training->random);
}

void forecaster_adopt(struct forecaster *forecaster, const struct training *training)
{
    forecaster->gabp = training->model;
}
