#include "tests/unit/unit.h"

#include "predict/forecaster.h"
#include "predict/genetic.h"

#include <math.h>

static void randomise(float *values, size_t count, struct random *random)
{
    for (size_t i = 0; i < count; i++)
        values[i] = random_between(random, -0.7F, 0.7F);
}

TEST(the_network_is_a_tanh_layer_and_a_linear_output)
{
    struct random random = {1};
    struct network network;
    float inputs[NETWORK_INPUTS];
    assert_int_equal(sizeof network, 217 * sizeof(float));
    for (int round = 0; round < 100; round++) {
        randomise(network.weights, NETWORK_WEIGHTS, &random);
        randomise(inputs, NETWORK_INPUTS, &random);
        inputs[0] *= (float)round;
        double expected = network.output_bias;
        for (int unit = 0; unit < NETWORK_HIDDEN; unit++) {
            double sum = network.hidden_bias[unit];
            for (int i = 0; i < NETWORK_INPUTS; i++)
                sum += network.input[i][unit] * inputs[i];
            expected += network.output[unit] * tanh(sum);
        }
        assert_float_equal(network_output(&network, inputs), expected, 1e-3);
    }
}

TEST(the_gradient_matches_finite_differences)
{
    const float step = 2e-3F;
    const float misses[] = {-2, -0.03F, 0.05F, 1};
    struct random random = {2};
    for (size_t round = 0; round < COUNT_OF(misses); round++) {
        struct network network;
        struct network gradient = {0};
        struct example example;
        randomise(network.weights, NETWORK_WEIGHTS, &random);
        randomise(example.inputs, NETWORK_INPUTS, &random);
        example.target = network_output(&network, example.inputs) + misses[round];
        network_add_gradient(&network, &example, &gradient);
        for (int i = 0; i < NETWORK_WEIGHTS; i++) {
            struct network above = network;
            struct network below = network;
            above.weights[i] += step;
            below.weights[i] -= step;
            float slope =
                (network_loss(&above, &example, 1) - network_loss(&below, &example, 1)) / (2 * step);
            assert_float_equal(gradient.weights[i], slope, 2e-3);
        }
    }
}

TEST(breeding_improves_on_the_first_generation)
{
    struct random random = {3};
    struct example examples[64];
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        randomise(examples[i].inputs, NETWORK_INPUTS, &random);
        examples[i].target = examples[i].inputs[2] - examples[i].inputs[7];
    }
    struct network first = genetic_search(examples, COUNT_OF(examples), 0, &(struct random){4});
    struct network bred = genetic_search(examples, COUNT_OF(examples), 60, &(struct random){4});
    assert_true(network_loss(&bred, examples, COUNT_OF(examples)) <
                0.5 * network_loss(&first, examples, COUNT_OF(examples)));
}

static void observe_and_train(struct forecaster *forecaster, double load)
{
    static struct training training;
    forecaster_observe(forecaster, load);
    if (forecaster_wants_training(forecaster, &training)) {
        training_run(&training);
        forecaster_adopt(forecaster, &training);
    }
}

TEST(the_network_foresees_periodic_load_and_auto_follows_it)
{
    struct forecaster *forecaster = forecaster_create(5);
    double network_error = 0;
    double last_error = 0;
    for (int i = 0; i < 300; i++) {
        double load = i % 7 < 3 ? 4 : 1;
        network_error += i >= 100 ? fabs(forecaster_forecast(forecaster, MODEL_GABP) - load) : 0;
        last_error += i >= 100 ? fabs(forecaster_forecast(forecaster, MODEL_LAST) - load) : 0;
        observe_and_train(forecaster, load);
    }
    assert_true(network_error < 0.1 * last_error);
    assert_int_equal(forecaster_choice(forecaster, MODEL_AUTO), MODEL_GABP);
    forecaster_destroy(forecaster);
}

TEST(forecasts_are_useful_from_the_first_sample_and_follow_a_step)
{
    struct forecaster *forecaster = forecaster_create(6);
    observe_and_train(forecaster, 2);
    for (enum model model = 0; model <= MODEL_AUTO; model++)
        assert_float_equal(forecaster_forecast(forecaster, model), 2, 1e-6);
    for (int i = 0; i < 100; i++)
        observe_and_train(forecaster, 2);
    observe_and_train(forecaster, 6);
    observe_and_train(forecaster, 6);
    assert_float_equal(forecaster_forecast(forecaster, MODEL_AUTO), 6, 0.1);
    forecaster_destroy(forecaster);
}

TEST(no_sample_makes_a_forecast_unusable)
{
    const double oddities[] = {NAN, INFINITY, -1, 1e300, 0, 1e6, 1e-30};
    struct random random = {7};
    struct forecaster *forecaster = forecaster_create(7);
    for (int i = 0; i < 1500; i++) {
        observe_and_train(forecaster, random_below(&random, 9)
                                          ? (double)random_below(&random, 5)
                                          : oddities[random_below(&random, COUNT_OF(oddities))]);
        for (enum model model = 0; model <= MODEL_AUTO; model++)
            assert_true(isfinite(forecaster_forecast(forecaster, model)) &&
                        forecaster_forecast(forecaster, model) >= 0);
    }
    forecaster_destroy(forecaster);
}

SUITE(predict, cmocka_unit_test(the_network_is_a_tanh_layer_and_a_linear_output),
      cmocka_unit_test(the_gradient_matches_finite_differences),
      cmocka_unit_test(breeding_improves_on_the_first_generation),
      cmocka_unit_test(the_network_foresees_periodic_load_and_auto_follows_it),
      cmocka_unit_test(forecasts_are_useful_from_the_first_sample_and_follow_a_step),
      cmocka_unit_test(no_sample_makes_a_forecast_unusable));
