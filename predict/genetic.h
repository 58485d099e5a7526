/* The genetic algorithm that chooses the network's starting weights. */
#ifndef PVMLB_PREDICT_GENETIC_H
#define PVMLB_PREDICT_GENETIC_H

#include "predict/model.h"

/* Breeds a random population by tournament, crossover of whole hidden units and mutation, always keeping
 * the fittest. Returns the network of least loss, which does not depend on the number of threads. */
struct network genetic_search(const struct example *examples, size_t count, const struct effort *effort,
                              struct random *random);

#endif
