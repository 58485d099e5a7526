#include "predict/c45.h"

#include "base/base.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* Pruning takes the error rate of a leaf to be the upper limit at this confidence, whose normal deviate is Z.
 */
#define CONFIDENCE 0.25
#define Z 0.6744897501960817
#define PRUNING_SLACK 0.1
#define TINY 1e-6

enum { VALUES = 256, LEAF = -1 };

struct tally {
    double total;
    double of[MOST_CLASSES];
};

struct tree {
    const struct schema *schema;
    struct tally tally;
    int attribute; /* or LEAF */
    int threshold; /* the first branch of a numeric split has the values up to this */
    struct tree *branches[MOST_BRANCHES];
};

struct span {
    struct instance *first;
    size_t count;
};

struct grower {
    const struct schema *schema;
    double least_leaf;
    bool occurs[MOST_ATTRIBUTES][VALUES];
};

struct split {
    bool is_valid;
    int threshold;
    double gain;
    double ratio;
};

static void add(struct tally *sum, const struct tally *part, double times)
{
    sum->total += times * part->total;
    for (int i = 0; i < MOST_CLASSES; i++)
        sum->of[i] += times * part->of[i];
}

static void count_example(struct tally *tally, const struct instance *example)
{
    tally->total++;
    tally->of[example->class]++;
}

static struct tally tally_of(struct span span)
{
    struct tally tally = {0};
    for (size_t i = 0; i < span.count; i++)
        count_example(&tally, &span.first[i]);
    return tally;
}

static int commonest(const struct tally *tally)
{
    int best = 0;
    for (int i = 1; i < MOST_CLASSES; i++)
        best = tally->of[i] > tally->of[best] ? i : best;
    return best;
}

static double errors_of(const struct tally *tally)
{
    return tally->total - tally->of[commonest(tally)];
}

static double x_log_x(double count)
{
    return count > 0 ? count * log2(count) : 0;
}

/* In bits, of all its examples together. */
static double entropy(const struct tally *tally)
{
    double bits = x_log_x(tally->total);
    for (int i = 0; i < MOST_CLASSES; i++)
        bits -= x_log_x(tally->of[i]);
    return bits;
}

static int count_names(const char *const *names)
{
    int count = 0;
    while (names[count])
        count++;
    return count;
}

static struct split rate_split(const struct tally *whole, const struct tally *parts, int count,
                               double penalty)
{
    double gain = entropy(whole) - penalty;
    double spread = x_log_x(whole->total);
    for (int i = 0; i < count; i++) {
        gain -= entropy(&parts[i]);
        spread -= x_log_x(parts[i].total);
    }
    gain = fabs(gain) < TINY ? 0 : gain;
    return (struct split){true, 0, gain / whole->total, spread > TINY ? gain / spread : 0};
}

static struct split split_nominal(const struct grower *grower, int attribute, const struct tally *whole,
                                  const struct tally *by_value)
{
    int count = count_names(grower->schema->attributes[attribute].values);
    int large = 0;
    for (int i = 0; i < count; i++)
        large += by_value[i].total >= grower->least_leaf;
    return large >= 2 ? rate_split(whole, by_value, count, 0) : (struct split){0};
}

/* The threshold of greatest gain. The choice among thresholds is charged to that gain (Quinlan, 1996). */
static struct split split_numeric(const struct grower *grower, int attribute, const struct tally *whole,
                                  const struct tally *by_value)
{
    double least = 0.1 * whole->total / count_names(grower->schema->classes);
    least = least <= grower->least_leaf ? grower->least_leaf : fmin(least, 25);
    struct tally sides[2] = {{0}, *whole};
    struct tally best[2] = {{0}};
    double best_gain = 0;
    int middle = 0;
    int choices = 0;
    for (int value = 0, below = 0; value < VALUES; value++) {
        if (by_value[value].total == 0)
            continue;
        bool is_choice = sides[0].total >= least && sides[1].total >= least;
        double gain = is_choice ? rate_split(whole, sides, 2, 0).gain : 0;
        choices += is_choice;
        if (gain > best_gain + TINY) {
            best_gain = gain;
            best[0] = sides[0];
            best[1] = sides[1];
            middle = (below + value) / 2;
        }
        add(&sides[0], &by_value[value], 1);
        add(&sides[1], &by_value[value], -1);
        below = value;
    }
    if (best_gain == 0)
        return (struct split){0};
    struct split split = rate_split(whole, best, 2, log2(choices));
    split.is_valid = split.gain >= TINY;
    for (split.threshold = middle; !grower->occurs[attribute][split.threshold];)
        split.threshold--;
    return split;
}

/* The greatest gain ratio, among the attributes of at least average gain. */
static void choose_split(const struct grower *grower, struct tree *node, struct span span)
{
    struct split splits[MOST_ATTRIBUTES] = {0};
    double total_gain = 0;
    int valid = 0;
    for (int attribute = 0; attribute < grower->schema->attribute_count; attribute++) {
        struct tally by_value[VALUES] = {0};
        for (size_t i = 0; i < span.count; i++)
            count_example(&by_value[span.first[i].values[attribute]], &span.first[i]);
        splits[attribute] = (grower->schema->attributes[attribute].values ? split_nominal : split_numeric)(
            grower, attribute, &node->tally, by_value);
        total_gain += splits[attribute].is_valid ? splits[attribute].gain : 0;
        valid += splits[attribute].is_valid;
    }
    double best_ratio = 0;
    for (int attribute = 0; attribute < MOST_ATTRIBUTES; attribute++) {
        const struct split *split = &splits[attribute];
        if (split->is_valid && split->gain >= total_gain / valid - 1e-3 && split->ratio > best_ratio + TINY) {
            best_ratio = split->ratio;
            node->attribute = attribute;
            node->threshold = split->threshold;
        }
    }
}

static int branch_count(const struct tree *node)
{
    if (node->attribute == LEAF)
        return 0;
    const char *const *values = node->schema->attributes[node->attribute].values;
    return values ? count_names(values) : 2;
}

static int branch_of(const struct tree *node, const struct instance *example)
{
    int value = example->values[node->attribute];
    return node->schema->attributes[node->attribute].values ? value : value > node->threshold;
}

/* Moves a branch's examples to the front of REST, and takes them off it. */
static struct span take_branch(const struct tree *node, int branch, struct span *rest)
{
    struct span taken = {rest->first, 0};
    for (size_t i = 0; i < rest->count; i++) {
        struct instance example = rest->first[i];
        if (branch_of(node, &example) == branch) {
            rest->first[i] = taken.first[taken.count];
            taken.first[taken.count++] = example;
        }
    }
    *rest = (struct span){rest->first + taken.count, rest->count - taken.count};
    return taken;
}

/* NOLINTBEGIN(misc-no-recursion): a path splits each attribute at most 255 times. */

static void make_leaf(struct tree *node)
{
    for (int i = 0; i < MOST_BRANCHES; i++) {
        c45_destroy(node->branches[i]);
        node->branches[i] = NULL;
    }
    node->attribute = LEAF;
}

void c45_destroy(struct tree *tree)
{
    if (tree)
        make_leaf(tree);
    free(tree);
}

double c45_training_errors(const struct tree *node)
{
    double errors = node->attribute == LEAF ? errors_of(&node->tally) : 0;
    for (int i = 0; i < branch_count(node); i++)
        errors += c45_training_errors(node->branches[i]);
    return errors;
}

static struct tree *grow(const struct grower *grower, struct span span)
{
    struct tree *node = allocate(1, sizeof *node);
    *node = (struct tree){grower->schema, tally_of(span), .attribute = LEAF};
    if (node->tally.total >= 2 * grower->least_leaf && errors_of(&node->tally) > 0)
        choose_split(grower, node, span);
    for (int i = 0; i < branch_count(node); i++)
        node->branches[i] = grow(grower, take_branch(node, i, &span));
    if (c45_training_errors(node) >= errors_of(&node->tally))
        make_leaf(node);
    return node;
}

static double pessimistic_errors(double total, double errors)
{
    if (total == 0)
        return 0;
    if (errors == 0)
        return total * (1 - pow(CONFIDENCE, 1 / total));
    double rate = (errors + 0.5) / total;
    return total *
           (rate + Z * Z / (2 * total) + Z * sqrt(rate * (1 - rate) / total + Z * Z / (4 * total * total))) /
           (1 + Z * Z / total);
}

/* What NODE would be expected to get wrong, if SPAN were its examples. */
static double expected_errors(const struct tree *node, struct span span)
{
    struct tally tally = node->attribute == LEAF ? tally_of(span) : (struct tally){0};
    double errors = pessimistic_errors(tally.total, errors_of(&tally));
    for (int i = 0; i < branch_count(node); i++)
        errors += expected_errors(node->branches[i], take_branch(node, i, &span));
    return errors;
}

/* From the leaves up, replaces a node by a leaf or by its largest branch wherever that is no worse. */
static void prune(struct tree *node, struct span span)
{
    node->tally = tally_of(span);
    if (node->attribute == LEAF)
        return;
    struct span rest = span;
    int largest = 0;
    for (int i = 0; i < branch_count(node); i++) {
        prune(node->branches[i], take_branch(node, i, &rest));
        largest = node->branches[i]->tally.total >= node->branches[largest]->tally.total ? i : largest;
    }
    struct tree *raised = node->branches[largest];
    double as_tree = expected_errors(node, span);
    double as_raised = expected_errors(raised, span);
    if (pessimistic_errors(node->tally.total, errors_of(&node->tally)) <=
        fmin(as_tree, as_raised) + PRUNING_SLACK) {
        make_leaf(node);
    } else if (as_raised <= as_tree + PRUNING_SLACK) {
        node->branches[largest] = NULL;
        make_leaf(node);
        *node = *raised;
        free(raised);
        prune(node, span);
    }
}

static void print_leaf(const struct tree *leaf, const struct tree *parent, FILE *file)
{
    fprintf(file, ": %s (%.1f",
            leaf->schema->classes[commonest(leaf->tally.total > 0 ? &leaf->tally : &parent->tally)],
            leaf->tally.total);
    if (errors_of(&leaf->tally) > 0)
        fprintf(file, "/%.1f", errors_of(&leaf->tally));
    fputs(")\n", file);
}

static void print_branches(const struct tree *node, int depth, FILE *file)
{
    const struct attribute *attribute = &node->schema->attributes[node->attribute];
    for (int i = 0; i < branch_count(node); i++) {
        for (int level = 0; level < depth; level++)
            fputs("|   ", file);
        if (attribute->values)
            fprintf(file, "%s = %s", attribute->name, attribute->values[i]);
        else
            fprintf(file, "%s %s %d", attribute->name, i == 0 ? "<=" : ">", node->threshold);
        if (node->branches[i]->attribute == LEAF) {
            print_leaf(node->branches[i], node, file);
        } else {
            fputc('\n', file);
            print_branches(node->branches[i], depth + 1, file);
        }
    }
}

/* NOLINTEND(misc-no-recursion) */

struct tree *c45_train(const struct schema *schema, struct instance *examples, size_t count,
                       size_t least_leaf)
{
    struct grower grower = {schema, .least_leaf = (double)MAX(least_leaf, 1)};
    for (size_t i = 0; i < count; i++)
        for (int attribute = 0; attribute < schema->attribute_count; attribute++)
            grower.occurs[attribute][examples[i].values[attribute]] = true;
    struct tree *tree = grow(&grower, (struct span){examples, count});
    prune(tree, (struct span){examples, count});
    return tree;
}

int c45_classify(const struct tree *tree, const struct instance *example, double shares[MOST_CLASSES])
{
    /* An empty leaf is answered for by its parent. */
    while (tree->attribute != LEAF && tree->branches[branch_of(tree, example)]->tally.total > 0)
        tree = tree->branches[branch_of(tree, example)];
    for (int i = 0; i < MOST_CLASSES; i++)
        shares[i] = tree->tally.of[i] / fmax(1, tree->tally.total);
    return commonest(&tree->tally);
}

void c45_print(const struct tree *tree, FILE *file)
{
    if (tree->attribute == LEAF)
        print_leaf(tree, tree, file);
    else
        print_branches(tree, 0, file);
}

static void declare(const char *name, const char *const *values, FILE *file)
{
    fprintf(file, "@attribute %s %s", name, values ? "{" : "numeric\n");
    for (; values && *values; values++)
        fprintf(file, "%s%s", *values, values[1] ? "," : "}\n");
}

void c45_print_examples(const struct schema *schema, const struct instance *examples, size_t count,
                        FILE *file)
{
    fputs("@relation pvmlb\n", file);
    for (int i = 0; i < schema->attribute_count; i++)
        declare(schema->attributes[i].name, schema->attributes[i].values, file);
    declare("class", schema->classes, file);
    fputs("@data\n", file);
    for (const struct instance *example = examples; example < examples + count; example++) {
        for (int i = 0; i < schema->attribute_count; i++) {
            if (schema->attributes[i].values)
                fprintf(file, "%s,", schema->attributes[i].values[example->values[i]]);
            else
                fprintf(file, "%d,", example->values[i]);
        }
        fprintf(file, "%s\n", schema->classes[example->class]);
    }
}
