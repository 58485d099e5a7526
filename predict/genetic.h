/* The genetic algorithm that chooses the network's starting weights. */
#ifndef PVMLB_PREDICT_GENETIC_H
#define PVMLB_PREDICT_GENETIC_H

#include "predict/network.h"
#include "predict/random.h"

/* Breeds a random population by tournament, crossover of whole hidden units and mutation, always keeping
 * the fittest. Returns the network of least loss. */
struct network genetic_search(const struct example *examples, size_t count, int generations,
                              struct random *random);

#endif
