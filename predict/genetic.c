#include "predict/genetic.h"

#include "base/base.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { TOURNAMENT = 3, MUTATIONS = 12 };

#define INPUT_SPREAD 0.8F
#define OUTPUT_SPREAD 0.1F
#define MUTATION_SPREAD 0.15F

struct individual {
    struct network network;
    float loss;
};

struct population {
    struct individual *members;
    size_t size;
    const struct example *examples;
    size_t example_count;
    atomic_size_t next_to_judge;
};

static struct network random_network(struct random *random)
{
    struct network network = {0};
    for (int unit = 0; unit < NETWORK_HIDDEN; unit++) {
        for (int i = 0; i < NETWORK_INPUTS; i++)
            network.input[i][unit] = random_between(random, -INPUT_SPREAD, INPUT_SPREAD);
        network.hidden_bias[unit] = random_between(random, -INPUT_SPREAD, INPUT_SPREAD);
        network.output[unit] = random_between(random, -OUTPUT_SPREAD, OUTPUT_SPREAD);
    }
    return network;
}

static const struct network *select_parent(const struct population *population, struct random *random)
{
    const struct individual *best = &population->members[random_below(random, population->size)];
    for (int round = 1; round < TOURNAMENT; round++) {
        const struct individual *rival = &population->members[random_below(random, population->size)];
        if (rival->loss < best->loss)
            best = rival;
    }
    return &best->network;
}

/* A hidden unit's weights only make sense together, so they are inherited together. */
static struct network breed(const struct population *parents, struct random *random)
{
    struct network child = *select_parent(parents, random);
    const struct network *father = select_parent(parents, random);
    uint64_t from_father = random_bits(random);
    for (int unit = 0; unit < NETWORK_HIDDEN; unit++) {
        if (!(from_father >> unit & 1))
            continue;
        for (int i = 0; i < NETWORK_INPUTS; i++)
            child.input[i][unit] = father->input[i][unit];
        child.hidden_bias[unit] = father->hidden_bias[unit];
        child.output[unit] = father->output[unit];
    }
    for (int i = 0; i < MUTATIONS; i++) {
        float *weight = network_weight(&child, random_below(random, NETWORK_FREE_WEIGHTS));
        *weight += random_between(random, -MUTATION_SPREAD, MUTATION_SPREAD);
    }
    return child;
}

static void *judge_members(void *context)
{
    struct population *population = context;
    for (size_t i = 0; (i = population->next_to_judge++) < population->size;)
        population->members[i].loss =
            network_loss(&population->members[i].network, population->examples, population->example_count);
    return NULL;
}

/* Returns the fittest. */
static const struct individual *judge(struct population *population, int thread_count)
{
    pthread_t *helpers = allocate((size_t)thread_count, sizeof *helpers);
    int started = 0;
    population->next_to_judge = 0;
    while (started < thread_count - 1 &&
           pthread_create(&helpers[started], NULL, judge_members, population) == 0)
        started++;
    judge_members(population);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    const struct individual *best = population->members;
    for (size_t i = 1; i < population->size; i++)
        if (population->members[i].loss < best->loss)
            best = &population->members[i];
    return best;
}

struct network genetic_search(const struct example *examples, size_t count, const struct effort *effort,
                              struct random *random)
{
    size_t size = (size_t)effort->population;
    struct population population = {
        .members = allocate(size, sizeof(struct individual)), size, examples, count};
    struct individual *children = allocate(size, sizeof *children);
    for (size_t i = 0; i < size; i++)
        population.members[i].network = random_network(random);
    struct individual best = *judge(&population, effort->threads);
    for (int generation = 1; generation <= effort->generations; generation++) {
        children[0] = best;
        for (size_t i = 1; i < size; i++)
            children[i].network = breed(&population, random);
        struct individual *parents = population.members;
        population.members = children;
        children = parents;
        best = *judge(&population, effort->threads);
        if (effort->progress)
            effort->progress("genetic algorithm", (double)generation / effort->generations, best.loss);
    }
    free(children);
    free(population.members);
    return best.network;
}
