/* Quinlan's C4.5 decision tree, release 8: splits by gain ratio, thresholds on numeric attributes, and
 * pruning by estimated error, with subtree raising. Attributes are whole numbers from 0 to 255, and none is
 * ever missing. */
#ifndef PVMLB_PREDICT_C45_H
#define PVMLB_PREDICT_C45_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { MOST_ATTRIBUTES = 7, MOST_CLASSES = 3, MOST_BRANCHES = 4 };

struct attribute {
    const char *name;
    const char *const *values; /* of a nominal one, ending with NULL; NULL for a numeric one */
};

struct schema {
    int attribute_count;
    struct attribute attributes[MOST_ATTRIBUTES];
    const char *const *classes; /* ends with NULL */
};

struct instance {
    uint8_t values[MOST_ATTRIBUTES];
    uint8_t class;
};

struct tree;

/* A split leaves at least LEAST_LEAF examples in two branches. Reorders EXAMPLES. SCHEMA must outlive the
 * tree. */
struct tree *c45_train(const struct schema *schema, struct instance *examples, size_t count,
                       size_t least_leaf);
void c45_destroy(struct tree *tree);
double c45_training_errors(const struct tree *node);

/* Returns the likeliest class, and the share of each among the examples at the leaf. */
int c45_classify(const struct tree *tree, const struct instance *example, double shares[MOST_CLASSES]);

/* Both in Weka's forms, so that J48 can check the one on the other. */
void c45_print(const struct tree *tree, FILE *file);
void c45_print_examples(const struct schema *schema, const struct instance *examples, size_t count,
                        FILE *file);

#endif
