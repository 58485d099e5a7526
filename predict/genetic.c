#include "predict/genetic.h"

enum { POPULATION = 20, TOURNAMENT = 3, MUTATIONS = 12 };

#define INPUT_SPREAD 0.6F
#define OUTPUT_SPREAD 0.15F
#define MUTATION_SPREAD 0.15F

struct individual {
    struct network network;
    float loss;
};

static struct network random_network(struct random *random)
{
    struct network network;
    for (int i = 0; i < NETWORK_WEIGHTS; i++)
        network.weights[i] = random_between(random, -INPUT_SPREAD, INPUT_SPREAD);
    for (int unit = 0; unit < NETWORK_HIDDEN; unit++)
        network.output[unit] = random_between(random, -OUTPUT_SPREAD, OUTPUT_SPREAD);
    network.output_bias = 0;
    return network;
}

static const struct network *select_parent(const struct individual *population, struct random *random)
{
    const struct individual *best = &population[random_below(random, POPULATION)];
    for (int round = 1; round < TOURNAMENT; round++) {
        const struct individual *rival = &population[random_below(random, POPULATION)];
        if (rival->loss < best->loss)
            best = rival;
    }
    return &best->network;
}

/* A hidden unit's weights only make sense together, so they are inherited together. */
static struct network breed(const struct network *mother, const struct network *father, struct random *random)
{
    struct network child = *mother;
    uint64_t from_father = random_bits(random);
    for (int unit = 0; unit < NETWORK_HIDDEN; unit++) {
        if (!(from_father >> unit & 1))
            continue;
        for (int i = 0; i < NETWORK_INPUTS; i++)
            child.input[i][unit] = father->input[i][unit];
        child.hidden_bias[unit] = father->hidden_bias[unit];
        child.output[unit] = father->output[unit];
    }
    for (int i = 0; i < MUTATIONS; i++)
        child.weights[random_below(random, NETWORK_WEIGHTS)] +=
            random_between(random, -MUTATION_SPREAD, MUTATION_SPREAD);
    return child;
}

static const struct individual *fittest(const struct individual *population)
{
    const struct individual *best = population;
    for (int i = 1; i < POPULATION; i++)
        if (population[i].loss < best->loss)
            best = &population[i];
    return best;
}

struct network genetic_search(const struct example *examples, size_t count, int generations,
                              struct random *random)
{
    struct individual populations[2][POPULATION];
    for (int generation = 0; generation <= generations; generation++) {
        struct individual *children = populations[generation % 2];
        const struct individual *parents = populations[(generation + 1) % 2];
        for (int i = 0; i < POPULATION; i++) {
            if (generation == 0) {
                children[i].network = random_network(random);
            } else if (i == 0) {
                children[i].network = fittest(parents)->network;
            } else {
                const struct network *mother = select_parent(parents, random);
                children[i].network = breed(mother, select_parent(parents, random), random);
            }
            children[i].loss = network_loss(&children[i].network, examples, count);
        }
    }
    return fittest(populations[generations % 2])->network;
}
