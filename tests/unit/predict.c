#include "tests/unit/unit.h"

#include "predict/forecaster.h"
#include "predict/linear.h"
#include "predict/median.h"
#include "predict/store.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct forecaster *make_forecaster(enum model model, int horizon)
{
    return forecaster_create((struct forecaster_settings){model, horizon, 1, 1});
}

static void feed(struct forecaster *forecaster, double load)
{
    forecaster_observe(forecaster, load);
    forecaster_train_if_due(forecaster);
}

static float noise(struct random *random)
{
    return random_between(random, -1, 1) + random_between(random, -1, 1) + random_between(random, -1, 1);
}

TEST(a_weighted_median_has_at_most_half_on_either_side)
{
    struct random random = {1};
    for (int round = 0; round < 2000; round++) {
        float given[2][40];
        float spoilt[2][40];
        int count = 1 + (int)random_below(&random, 40);
        for (int i = 0; i < 40; i++) {
            given[0][i] = (float)random_below(&random, 1 + (size_t)round % 50);
            given[1][i] = (float)(1 + random_below(&random, 9));
        }
        memcpy(spoilt, given, sizeof given);
        float median = weighted_median(spoilt[0], spoilt[1], count);
        float sides[3] = {0};
        for (int i = 0; i < count; i++)
            sides[(given[0][i] > median) + (given[0][i] >= median)] += given[1][i];
        assert_true(sides[1] > 0 && sides[0] <= sides[1] + sides[2] && sides[2] <= sides[1] + sides[0]);
    }
}

/* A series with the given weights for two past values, or differences, and two past errors. */
static void assert_recovers(enum model model, const float values[2], const float errors[2], float tolerance)
{
    enum { COUNT = 12000 };
    static float samples[PAST_SAMPLES + COUNT];
    static struct knowledge knowledge;
    const int *order = model_library[model]->order;
    struct random random = {model};
    float past[2] = {0};
    float shocks[2] = {0};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        float shock = noise(&random);
        float next =
            shock + values[0] * past[0] + values[1] * past[1] + errors[0] * shocks[0] + errors[1] * shocks[1];
        samples[i] = next + (order[1] && i > 0 ? samples[i - 1] : 500);
        past[1] = past[0], past[0] = next;
        shocks[1] = shocks[0], shocks[0] = shock;
    }
    bool wanted[MODEL_AUTO] = {0};
    wanted[model] = true;
    assert_true(
        knowledge_fit(&knowledge, wanted, (struct history){samples + PAST_SAMPLES, COUNT}, NULL, &random));
    const float *weights = knowledge.models[model].values + LINEAR_WEIGHTS;
    for (int i = 0; i < order[0]; i++)
        assert_float_equal(weights[i], (i < 2 ? values[i] : 0), tolerance);
    for (int i = 0; i < order[2]; i++)
        assert_float_equal(weights[order[0] + i], (i < 2 ? errors[i] : 0), tolerance);
}

TEST(fits_recover_known_coefficients)
{
    assert_recovers(MODEL_AR, (float[]){0.6F, -0.3F}, (float[2]){0}, 0.05F);
    assert_recovers(MODEL_MA, (float[2]){0}, (float[]){0.5F, 0.3F}, 0.05F);
    assert_recovers(MODEL_ARMA, (float[]){0.9F, -0.4F}, (float[]){0.5F, 0}, 0.05F);
    assert_recovers(MODEL_ARIMA, (float[]){0.7F, -0.4F}, (float[]){0.5F, 0}, 0.05F);
}

static double error_ratio(enum model model, int horizon, double (*load)(int sample), int count)
{
    struct forecaster *forecaster = make_forecaster(model, horizon);
    double errors[2] = {0};
    for (int i = 0; i < count; i++) {
        feed(forecaster, load(i));
        errors[0] += i > count / 2 ? fabs(forecaster_forecast(forecaster, model) - load(i + horizon)) : 0;
        errors[1] += i > count / 2 ? fabs(load(i) - load(i + horizon)) : 0;
    }
    forecaster_destroy(forecaster);
    return errors[0] / errors[1];
}

static void assert_foresees(enum model model, int horizon, double (*load)(int sample), int count)
{
    double ratio = error_ratio(model, horizon, load, count);
    if (!(ratio < 0.1))
        fail_msg("%s at horizon %d errs %g times as much as the last value", model_names[model], horizon,
                 ratio);
}

static double wave(int sample)
{
    return 3 + 2 * sin(sample * 0.7);
}

static double square(int sample)
{
    return sample % 7 < 3 ? 4 : 1;
}

TEST(models_that_can_foresee_a_pattern_do_so_at_any_horizon)
{
    const enum model linear[] = {MODEL_AR, MODEL_ARMA, MODEL_ARIMA, MODEL_LMS, MODEL_NLMS, MODEL_AUTO};
    const enum model repeating[] = {MODEL_SEASONAL, MODEL_ANALOG, MODEL_GABP, MODEL_AUTO};
    for (int horizon = 1; horizon <= 4; horizon += 3) {
        for (size_t i = 0; i < COUNT_OF(linear); i++)
            assert_foresees(linear[i], horizon, wave, 800);
        for (size_t i = 0; i < COUNT_OF(repeating); i++)
            assert_foresees(repeating[i], horizon, square, 500);
    }
}

TEST(every_model_starts_from_the_first_sample)
{
    struct forecaster *forecaster = make_forecaster(MODEL_AUTO, 1);
    assert_true(isnan(forecaster_forecast(forecaster, MODEL_AUTO)));
    for (int i = 0; i < 60; i++) {
        feed(forecaster, 2);
        for (enum model model = 0; model <= MODEL_AUTO; model++)
            assert_float_equal(forecaster_forecast(forecaster, model), 2, 1e-5);
    }
    forecaster_destroy(forecaster);
}

TEST(a_lasting_step_is_believed_by_the_third_sample_on_quiet_and_noisy_hosts)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct random random = {seed};
        struct forecaster *forecaster = make_forecaster(MODEL_AUTO, 1);
        double before = seed % 2 ? 1 : 5;
        double after = 6 - before;
        for (int i = 0; i < 300; i++)
            feed(forecaster, before + (random_below(&random, 12) < seed / 2));
        for (int i = 1; i < 40; i++) {
            feed(forecaster, after + (random_below(&random, 12) < seed / 2));
            assert_true(i < 3 || fabs(forecaster_forecast(forecaster, MODEL_AUTO) - after) < 1.6);
        }
        forecaster_destroy(forecaster);
    }
}

static int count_refits(double refit_error)
{
    static struct training training;
    struct forecaster *forecaster =
        forecaster_create((struct forecaster_settings){MODEL_SEASONAL, 1, refit_error, 1});
    int refits = 0;
    for (int i = 0; i < 630; i++) {
        forecaster_observe(forecaster, i < 400 ? square(i) : i % 12 < 6);
        if (forecaster_wants_training(forecaster, &training)) {
            refits += i >= 400;
            training_run(&training);
            forecaster_adopt(forecaster, &training);
        }
    }
    forecaster_destroy(forecaster);
    return refits;
}

TEST(the_evaluator_orders_a_refit_past_its_limit)
{
    assert_in_range(count_refits(1), 1, 4);
    assert_int_equal(count_refits(1000), 0);
}

static void assert_forecasts_usable(struct forecaster *forecaster)
{
    for (enum model model = 0; model <= MODEL_AUTO; model++)
        assert_true(isfinite(forecaster_forecast(forecaster, model)) &&
                    forecaster_forecast(forecaster, model) >= 0);
}

TEST(no_sample_makes_a_forecast_unusable)
{
    const double oddities[] = {NAN, INFINITY, -1, 1e300, 0, 1e9, 1e-30, 1e-44};
    struct random random = {7};
    struct forecaster *forecaster = make_forecaster(MODEL_AUTO, 2);
    feed(forecaster, 0);
    for (int i = 0; i < 3500; i++) {
        feed(forecaster, random_below(&random, 9) ? (double)random_below(&random, 5)
                                                  : oddities[random_below(&random, COUNT_OF(oddities))]);
        assert_forecasts_usable(forecaster);
    }
    forecaster_destroy(forecaster);
}

TEST(no_parameters_make_a_forecast_unusable)
{
    static struct knowledge knowledge;
    const float oddities[] = {1e38F, -1e38F, 1e-40F, 0, 1, -3, 200};
    struct random random = {8};
    for (int round = 0; round < 40; round++) {
        struct forecaster *forecaster = make_forecaster(MODEL_AUTO, 3);
        for (enum model model = 0; model < MODEL_AUTO; model++)
            for (int i = 0; i < MOST_PARAMETERS; i++)
                knowledge.models[model].values[i] = oddities[random_below(&random, COUNT_OF(oddities))];
        forecaster_set_knowledge(forecaster, &knowledge);
        for (int i = 0; i < 30; i++) {
            feed(forecaster, square(i));
            assert_forecasts_usable(forecaster);
        }
        forecaster_destroy(forecaster);
    }
}

TEST(a_stored_model_comes_back_exactly_or_is_reported)
{
    static struct knowledge read;
    struct error error;
    struct random random = {9};
    struct forecaster *forecaster = make_forecaster(MODEL_AUTO, 1);
    for (int i = 0; i < 100; i++)
        feed(forecaster, wave(i));
    assert_true(store_write("new/folder/model", forecaster_knowledge(forecaster), &error) &&
                store_read("new/folder/model", &read, &error));
    assert_memory_equal(&read, forecaster_knowledge(forecaster), sizeof read);
    assert_false(store_write("new/folder/model/below", &read, &error));

    char *text = read_text_file("new/folder/model", MODEL_LIMIT_BYTES, &error);
    for (int round = 0; round < 200; round++) {
        char *at = text + random_below(&random, strlen(text) - 3);
        char original = *at;
        *at = (char)(round % 4 ? original ^ 1 : 0);
        write_file("damaged", text);
        *at = original;
        if (!store_read("damaged", &read, &error))
            assert_contains(error.text, "damaged: ");
        assert_memory_equal(&read, forecaster_knowledge(forecaster), sizeof read);
    }
    free(text);
    forecaster_destroy(forecaster);
    write_file("later", "{\"format\": \"pvmlb-model\", \"version\": 2}");
    assert_false(store_read("later", &read, &error));
    assert_contains(error.text, "later release");
}

SUITE(predict, cmocka_unit_test(a_weighted_median_has_at_most_half_on_either_side),
      cmocka_unit_test(fits_recover_known_coefficients),
      cmocka_unit_test(models_that_can_foresee_a_pattern_do_so_at_any_horizon),
      cmocka_unit_test(every_model_starts_from_the_first_sample),
      cmocka_unit_test(a_lasting_step_is_believed_by_the_third_sample_on_quiet_and_noisy_hosts),
      cmocka_unit_test(the_evaluator_orders_a_refit_past_its_limit),
      cmocka_unit_test(no_sample_makes_a_forecast_unusable),
      cmocka_unit_test(no_parameters_make_a_forecast_unusable),
      cmocka_unit_test(a_stored_model_comes_back_exactly_or_is_reported));
