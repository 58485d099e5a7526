#include "predict/forecaster.h"

#include "base/base.h"
#include "predict/evaluator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A model has learnt a pattern if it errs less than this, relative to the last value. */
#define PATTERN_ERROR 0.6F
/* A difference of more typical errors than this is a step in the load. */
#define NOISE_ERRORS 3

enum {
    FIRST_FIT_SAMPLES = 24,
    /* Every model is refitted as its history doubles, and then at this interval. */
    ROUTINE_SAMPLES = 256,
    /* A refit that the evaluator orders waits this long after the last, and longer if that did not help. */
    LEAST_WAIT_SAMPLES = 32,
    KEPT_SAMPLES = PAST_SAMPLES + TRAINING_SAMPLES,
};

struct schedule {
    size_t fitted_at;
    size_t wait;
};

struct forecaster {
    struct forecaster_settings settings;
    /* The latest samples lie side by side. When they reach the end, they are moved back to the start. */
    float samples[2 * KEPT_SAMPLES + LONGEST_HORIZON];
    float *now;
    size_t seen;
    size_t next_routine_fit;
    struct schedule schedules[MODEL_AUTO];
    struct knowledge knowledge;
    struct evaluator evaluator;
    float forecasts[][FORECASTS]; /* the last HORIZON rounds of them, in a ring */
};

struct forecaster *forecaster_create(struct forecaster_settings settings)
{
    struct forecaster *forecaster =
        allocate(1, sizeof *forecaster + (size_t)settings.horizon * sizeof *forecaster->forecasts);
    forecaster->settings = settings;
    forecaster->now = forecaster->samples + KEPT_SAMPLES - 1;
    forecaster->next_routine_fit = FIRST_FIT_SAMPLES;
    return forecaster;
}

void forecaster_destroy(struct forecaster *forecaster)
{
    free(forecaster);
}

void forecaster_set_refit_error(struct forecaster *forecaster, double refit_error)
{
    forecaster->settings.refit_error = refit_error;
}

static bool runs(const struct forecaster *forecaster, enum model model)
{
    return forecaster->settings.model == MODEL_AUTO || forecaster->settings.model == model ||
           model == MODEL_LAST;
}

static void append(struct forecaster *forecaster, float sample)
{
    /* The first sample stands in for those before it. */
    for (size_t i = 0; forecaster->seen == 0 && i < KEPT_SAMPLES; i++)
        forecaster->samples[i] = sample;
    if (forecaster->now == forecaster->samples + 2UL * KEPT_SAMPLES - 1) {
        memcpy(forecaster->samples, forecaster->samples + KEPT_SAMPLES, KEPT_SAMPLES * sizeof(float));
        forecaster->now -= KEPT_SAMPLES;
    }
    *++forecaster->now = sample;
    forecaster->seen++;
}

void forecaster_observe(struct forecaster *forecaster, double load)
{
    if (!(load >= 0 && load <= LARGEST_LOAD))
        return;
    append(forecaster, (float)load);
    int horizon = forecaster->settings.horizon;
    float *forecasts = forecaster->forecasts[forecaster->seen % (size_t)horizon];
    if (forecaster->seen > (size_t)horizon)
        evaluator_score(&forecaster->evaluator, forecasts, (float)load);
    for (enum model model = 0; model < MODEL_AUTO; model++) {
        const struct model_class *class = model_library[model];
        if (!runs(forecaster, model))
            continue;
        if (class->adapt)
            class->adapt(class, &forecaster->knowledge.models[model], forecaster->now);
        forecasts[model] =
            model_forecast(model, &forecaster->knowledge.models[model], forecaster->now, horizon);
    }
    if (runs(forecaster, MODEL_AUTO))
        evaluator_blend(&forecaster->evaluator, forecasts, forecaster->now);
}

double forecaster_forecast(const struct forecaster *forecaster, enum model model)
{
    return forecaster->seen
               ? forecaster->forecasts[forecaster->seen % (size_t)forecaster->settings.horizon][model]
               : NAN;
}

/* The steady load that would slow a task as much as these loads do in turn. */
static double steady_equivalent(const float *loads, int count, double cpus)
{
    double mean = 0;
    for (int i = 0; i < count; i++)
        mean += 1 / (fmax(1, cpus) + loads[i]) / count;
    return fmax(0, 1 / mean - fmax(1, cpus));
}

double forecaster_outlook(struct forecaster *forecaster, enum model model, double samples, double cpus)
{
    enum model leader = forecaster_choice(forecaster, model);
    double next = forecaster_forecast(forecaster, model);
    int steps = (int)fmin(round(samples), LONGEST_HORIZON);
    if (steps < 2 || forecaster->seen <= (size_t)steps)
        return next;
    if (!model_library[leader]->is_level &&
        !evaluator_faults(&forecaster->evaluator, leader, PATTERN_ERROR)) {
        model_forecast(leader, &forecaster->knowledge.models[leader], forecaster->now, steps);
        return steady_equivalent(forecaster->now + 1, steps, cpus);
    }
    /* The likeliest next sample leaves out the spikes of a noisy host, which cost a task time all the same.
     */
    double recent = steady_equivalent(forecaster->now + 1 - steps, steps, cpus);
    return fabs(recent - next) < NOISE_ERRORS * forecaster->evaluator.lasting[model] ? (next + recent) / 2
                                                                                     : next;
}

enum model forecaster_choice(const struct forecaster *forecaster, enum model model)
{
    return model == MODEL_AUTO ? evaluator_best(&forecaster->evaluator) : model;
}

static bool is_due(struct forecaster *forecaster, enum model model, bool routine)
{
    struct schedule *schedule = &forecaster->schedules[model];
    bool faulted = evaluator_faults(&forecaster->evaluator, model, (float)forecaster->settings.refit_error);
    if (!faulted)
        schedule->wait = MAX(schedule->wait, LEAST_WAIT_SAMPLES + 1) - 1;
    /* Models from a file are not thrown away on the evidence of the first few samples. */
    bool informed = forecaster->seen >= MIN(forecaster->knowledge.samples, ROUTINE_SAMPLES);
    bool ordered = faulted && informed &&
                   forecaster->seen >= schedule->fitted_at + MAX(schedule->wait, LEAST_WAIT_SAMPLES);
    if (ordered)
        schedule->wait = MIN(2 * MAX(schedule->wait, LEAST_WAIT_SAMPLES), ROUTINE_SAMPLES);
    if (ordered || routine)
        schedule->fitted_at = forecaster->seen;
    return ordered || routine;
}

bool forecaster_wants_training(struct forecaster *forecaster, struct training *training)
{
    if (forecaster->seen == 0)
        return false;
    bool routine = forecaster->seen >= forecaster->next_routine_fit;
    bool any = false;
    if (routine)
        forecaster->next_routine_fit = forecaster->seen + MIN(forecaster->seen, ROUTINE_SAMPLES);
    for (enum model model = 0; model < MODEL_AUTO; model++)
        any |= training->wanted[model] =
            runs(forecaster, model) && model_library[model]->fit && is_due(forecaster, model, routine);
    if (!any)
        return false;
    memcpy(training->samples, forecaster->now + 1 - KEPT_SAMPLES, sizeof training->samples);
    training->knowledge = forecaster->knowledge;
    training->knowledge.samples = MIN(forecaster->seen, TRAINING_SAMPLES);
    training->effort = (struct effort){
        .population = 16, .generations = 10, .genetic_examples = 128, .batches = 1000, .threads = 1};
    training->random.state =
        random_bits(&(struct random){forecaster->settings.seed * 1000003 + forecaster->seen});
    return true;
}

bool knowledge_fit(struct knowledge *knowledge, const bool wanted[MODEL_AUTO], struct history history,
                   const struct effort *effort, struct random *random)
{
    size_t same = 1;
    while (same < history.count && history.samples[same] == history.samples[0])
        same++;
    if (same >= history.count)
        return false;
    for (enum model model = 0; model < MODEL_AUTO; model++) {
        const struct model_class *class = model_library[model];
        /* Each has its own stream, so that it learns the same alone as beside the others. */
        struct random own = {random->state + model};
        if (class->fit && (!wanted || wanted[model]))
            class->fit(class, &knowledge->models[model], history, effort, &own);
    }
    knowledge->samples = history.count;
    return true;
}

void training_run(struct training *training)
{
    size_t count = training->knowledge.samples;
    struct history history = {training->samples + COUNT_OF(training->samples) - count, count};
    if (!knowledge_fit(&training->knowledge, training->wanted, history, &training->effort, &training->random))
        memset(training->wanted, 0, sizeof training->wanted);
}

bool forecaster_adopt(struct forecaster *forecaster, const struct training *training)
{
    bool learnt = false;
    for (enum model model = 0; model < MODEL_AUTO; model++) {
        if (training->wanted[model]) {
            forecaster->knowledge.models[model] = training->knowledge.models[model];
            forecaster->knowledge.samples = MAX(forecaster->knowledge.samples, training->knowledge.samples);
            learnt = true;
        }
    }
    return learnt;
}

void forecaster_train_if_due(struct forecaster *forecaster)
{
    struct training training;
    if (forecaster_wants_training(forecaster, &training)) {
        training_run(&training);
        forecaster_adopt(forecaster, &training);
    }
}

const struct knowledge *forecaster_knowledge(const struct forecaster *forecaster)
{
    return &forecaster->knowledge;
}

void forecaster_set_knowledge(struct forecaster *forecaster, const struct knowledge *knowledge)
{
    forecaster->knowledge = *knowledge;
    /* It is not replaced, as a matter of routine, by what less history would teach. */
    forecaster->next_routine_fit =
        forecaster->seen + MAX(FIRST_FIT_SAMPLES, MIN(knowledge->samples, TRAINING_SAMPLES));
}
