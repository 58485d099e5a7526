/* network              times inference and a training step beside FANN's
 * network TRACE...     compares starting weights from the GA with random ones, at equal CPU time */
#include "trace/series.h"

#include <err.h>
#include <floatfann.h>
#include <math.h>
#include <time.h>

enum { EXAMPLES = 512, ROUNDS = 400, TRIES = 9, SEEDS = 5 };

static struct example examples[EXAMPLES];
static struct network network;
static struct fann *theirs;
static volatile float sink;

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void infer(struct example *example)
{
    sink = network_output(&network, example->inputs);
}

static void infer_by_fann(struct example *example)
{
    sink = *fann_run(theirs, example->inputs);
}

static void learn(struct example *example)
{
    network_add_gradient(&network, example, -0.001F, &network);
}

static void learn_by_fann(struct example *example)
{
    fann_train(theirs, example->inputs, &example->target);
}

static double time_ns(void (*step)(struct example *example))
{
    double start_s = cpu_s();
    for (int i = 0; i < ROUNDS * EXAMPLES; i++)
        step(&examples[i % EXAMPLES]);
    return (cpu_s() - start_s) * 1e9 / (ROUNDS * EXAMPLES);
}

static void compare_speed(const char *label, void (*ours)(struct example *example),
                          void (*baseline)(struct example *example))
{
    double our_ns = INFINITY;
    double their_ns = INFINITY;
    for (int try = 0; try < TRIES; try++) {
        our_ns = fmin(our_ns, time_ns(ours));
        their_ns = fmin(their_ns, time_ns(baseline));
    }
    printf("%-44s %9.1f ns   against %9.1f  ratio %5.2f\n", label, our_ns, their_ns, our_ns / their_ns);
}

static void time_network(void)
{
    struct random random = {1};
    for (size_t i = 0; i < NETWORK_FREE_WEIGHTS; i++)
        *network_weight(&network, i) = random_between(&random, -0.1F, 0.1F);
    for (struct example *example = examples; example < examples + EXAMPLES; example++) {
        for (int i = 0; i < NETWORK_INPUTS; i++)
            example->inputs[i] = random_between(&random, -1, 1);
        example->target = example->inputs[0] * example->inputs[1];
        example->weight = 1;
    }
    theirs = fann_create_standard(3, NETWORK_INPUTS, NETWORK_HIDDEN, 1);
    fann_set_activation_function_hidden(theirs, FANN_SIGMOID_SYMMETRIC);
    fann_set_activation_function_output(theirs, FANN_LINEAR);
    fann_set_learning_rate(theirs, 0.01F);
    compare_speed("inference, to FANN", infer, infer_by_fann);
    compare_speed("training step, to FANN", learn, learn_by_fann);
    fann_destroy(theirs);
}

struct outcome {
    double log_ratio;
    double cpu_s;
};

/* Fits once to the first half, and scores the second beside the last value. */
static void try_effort(struct history history, const struct effort *effort, uint64_t seed,
                       struct outcome *outcome)
{
    const struct model_class *class = model_library[MODEL_GABP];
    struct parameters parameters = {0};
    double errors[2] = {0};
    double start_s = cpu_s();
    class->fit(class, &parameters, (struct history){history.samples, history.count / 2}, effort,
               &(struct random){seed});
    outcome->cpu_s += cpu_s() - start_s;
    for (const float *now = history.samples + history.count / 2; now < history.samples + history.count - 1;
         now++) {
        errors[0] += fabsf(fmaxf(0, class->next(class, &parameters, now)) - now[1]);
        errors[1] += fabsf(now[0] - now[1]);
    }
    outcome->log_ratio += log(errors[0] / errors[1]);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        time_network();
        return 0;
    }
    const struct effort bred = {
        .population = 16, .generations = 10, .genetic_examples = 128, .batches = 300, .threads = 1};
    struct outcome outcomes[2] = {0};
    for (int i = 1; i < argc; i++) {
        struct series series;
        struct error error;
        if (!series_load(argv[i], (struct trace_hints){0}, &series, &error))
            errx(1, "%s", error.text);
        /* The random start spends what the GA took on more back-propagation, unless its epochs run out. */
        struct outcome trial[2] = {0};
        struct effort plain = {.population = 1, .genetic_examples = 1, .batches = bred.batches, .threads = 1};
        try_effort(series.history, &bred, 0, &trial[0]);
        for (; plain.batches < 20 * bred.batches && trial[1].cpu_s < trial[0].cpu_s;
             plain.batches += bred.batches / 10) {
            trial[1].cpu_s = 0;
            try_effort(series.history, &plain, 0, &trial[1]);
        }
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            try_effort(series.history, &bred, seed, &outcomes[0]);
            try_effort(series.history, &plain, seed, &outcomes[1]);
        }
        free(series.storage);
    }
    double runs = (argc - 1) * SEEDS;
    printf("GA %.3f in %.1f ms, random %.3f in %.1f ms\n", exp(outcomes[0].log_ratio / runs),
           outcomes[0].cpu_s / runs * 1e3, exp(outcomes[1].log_ratio / runs), outcomes[1].cpu_s / runs * 1e3);
    return 0;
}
