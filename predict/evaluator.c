#include "predict/evaluator.h"

#include "predict/median.h"

#include <math.h>
#include <sys/param.h>

#define RECENT_SAMPLES 50.0F
#define LASTING_SAMPLES 200.0F
/* A model that errs 10% more than the best gets e^(-SHARPNESS / 10) of its weight. */
#define SHARPNESS 15.0F
/* Samples this many typical errors to one side of the forecast are a step in the load, not noise. */
#define STEP_ERRORS 2.0F
/* Doubt is added to that. It rises quickly on hosts that have bursts of three samples, and falls slowly. */
#define DOUBT_RISE 2.0F
#define DOUBT_FALL 0.25F
#define MOST_DOUBT 8.0F
#define DOUBT_SAMPLES 1000.0F

void evaluator_score(struct evaluator *evaluator, const float forecasts[FORECASTS], float sample)
{
    float regret = fabsf(forecasts[MODEL_AUTO] - sample) - fabsf(forecasts[FORECAST_BLEND] - sample);
    bool missed = fabsf(forecasts[FORECAST_BLEND] - sample) > evaluator->lasting[MODEL_AUTO];
    evaluator->misses = missed ? MIN(evaluator->misses + 1, 2) : 0;
    evaluator->doubt *= 1 - 1 / DOUBT_SAMPLES;
    if (regret != 0)
        evaluator->doubt = regret > 0 ? fminf(evaluator->doubt + DOUBT_RISE, MOST_DOUBT)
                                      : fmaxf(evaluator->doubt - DOUBT_FALL, 0);
    evaluator->samples = fminf(evaluator->samples + 1, LASTING_SAMPLES);
    for (int model = 0; model <= MODEL_AUTO; model++) {
        float error = fabsf(forecasts[model] - sample);
        evaluator->recent[model] +=
            (error - evaluator->recent[model]) / fminf(evaluator->samples, RECENT_SAMPLES);
        evaluator->lasting[model] += (error - evaluator->lasting[model]) / evaluator->samples;
    }
}

static float score(const struct evaluator *evaluator, enum model model)
{
    return 2 * evaluator->recent[model] + evaluator->lasting[model];
}

enum model evaluator_best(const struct evaluator *evaluator)
{
    enum model best = 0;
    for (enum model rival = 1; rival < MODEL_AUTO; rival++)
        if (score(evaluator, rival) < score(evaluator, best))
            best = rival;
    return best;
}

bool evaluator_faults(const struct evaluator *evaluator, enum model model, float limit)
{
    return evaluator->recent[model] > limit * evaluator->recent[MODEL_LAST];
}

void evaluator_blend(const struct evaluator *evaluator, float forecasts[FORECASTS], const float *now)
{
    enum model best = evaluator_best(evaluator);
    float least = score(evaluator, best);
    float blend = forecasts[best];
    if (least > 0) {
        float values[MODEL_AUTO];
        float weights[MODEL_AUTO];
        for (enum model model = 0; model < MODEL_AUTO; model++) {
            values[model] = forecasts[model];
            weights[model] = (float)(1 + model_library[model]->extra_votes) *
                             expf(SHARPNESS * (1 - score(evaluator, model) / least));
        }
        /* The median rather than the mean, because it is absolute error that counts. */
        blend = weighted_median(values, weights, MODEL_AUTO);
    }
    /* A long median may have the best score, yet the scheduler cannot wait for it to notice a step. */
    float margin = (STEP_ERRORS + evaluator->doubt) * evaluator->lasting[MODEL_AUTO];
    float lowest = fminf(fminf(now[0], now[-1]), now[-2]);
    float highest = fmaxf(fmaxf(now[0], now[-1]), now[-2]);
    forecasts[FORECAST_BLEND] = blend;
    /* A blend that has been right is foreseeing a turn, not lagging behind. */
    bool stepped = evaluator->misses == 2 && (lowest > blend + margin || highest < blend - margin);
    forecasts[MODEL_AUTO] = stepped ? window_median(now, 3) : blend;
}
