#include "tests/unit/unit.h"

#include "predict/genetic.h"

#include <math.h>

static void randomise(struct network *network, float *inputs, struct random *random)
{
    *network = (struct network){0};
    for (size_t i = 0; i < NETWORK_FREE_WEIGHTS; i++)
        *network_weight(network, i) = random_between(random, -0.7F, 0.7F);
    for (int i = 0; i < NETWORK_INPUTS; i++)
        inputs[i] = random_between(random, -0.7F, 0.7F);
}

TEST(the_network_is_a_tanh_layer_and_a_linear_output)
{
    struct random random = {1};
    struct network network;
    float inputs[NETWORK_INPUTS];
    assert_int_equal(NETWORK_FREE_WEIGHTS, 217);
    for (int round = 0; round < 100; round++) {
        randomise(&network, inputs, &random);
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

TEST(the_gradient_matches_finite_differences_and_spares_the_padding)
{
    const float step = 2e-3F;
    const float misses[] = {-2, -0.008F, 0.011F, 1};
    struct random random = {2};
    for (size_t round = 0; round < COUNT_OF(misses); round++) {
        struct network network;
        struct network gradient = {0};
        struct example example = {.weight = 0.5F};
        randomise(&network, example.inputs, &random);
        example.target = network_output(&network, example.inputs) + misses[round];
        network_add_gradient(&network, &example, 1, &gradient);
        for (size_t i = 0; i < NETWORK_FREE_WEIGHTS; i++) {
            struct network above = network;
            struct network below = network;
            *network_weight(&above, i) += step;
            *network_weight(&below, i) -= step;
            float slope =
                (network_loss(&above, &example, 1) - network_loss(&below, &example, 1)) / (2 * step);
            assert_float_equal(*network_weight(&gradient, i), slope, 2e-3);
            *network_weight(&gradient, i) = 0;
        }
        for (int i = 0; i < NETWORK_WEIGHTS; i++)
            assert_true(gradient.weights[i] == 0);
    }
}

TEST(breeding_improves_on_the_first_generation_alike_on_any_number_of_threads)
{
    struct random random = {3};
    struct network unused;
    struct example examples[64];
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        randomise(&unused, examples[i].inputs, &random);
        examples[i].target = examples[i].inputs[2] - examples[i].inputs[7];
        examples[i].weight = 1;
    }
    struct network first = genetic_search(examples, COUNT_OF(examples), &(struct effort){20, 0, .threads = 1},
                                          &(struct random){4});
    struct network bred = genetic_search(examples, COUNT_OF(examples), &(struct effort){20, 80, .threads = 1},
                                         &(struct random){4});
    struct network threaded = genetic_search(examples, COUNT_OF(examples),
                                             &(struct effort){20, 80, .threads = 3}, &(struct random){4});
    assert_true(network_loss(&bred, examples, COUNT_OF(examples)) <
                0.5 * network_loss(&first, examples, COUNT_OF(examples)));
    assert_memory_equal(&bred, &threaded, sizeof bred);
}

SUITE(network, cmocka_unit_test(the_network_is_a_tanh_layer_and_a_linear_output),
      cmocka_unit_test(the_gradient_matches_finite_differences_and_spares_the_padding),
      cmocka_unit_test(breeding_improves_on_the_first_generation_alike_on_any_number_of_threads));
