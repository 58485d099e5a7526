/* Forecasts whether a host will be available, busy or off, by a C4.5 tree. */
#ifndef PVMLB_PREDICT_AVAILABILITY_H
#define PVMLB_PREDICT_AVAILABILITY_H

#include "policy/policy.h"
#include "predict/c45.h"
#include "predict/timeline.h"

/* The paper goes by the calendar alone. The other method adds how the present differs from what its tree
 * expects. */
enum method { METHOD_PRESENT, METHOD_CALENDAR };
extern const char *const method_names[]; /* ends with NULL */

/* With less, the scheduler takes a host to have no history. */
enum { LEAST_HISTORY_STEPS = 2 * STEPS_PER_DAY };

struct lessons {
    const struct schema *schema;
    struct instance *examples; /* the caller frees them */
    size_t count;
    size_t least_leaf;
};

struct seer {
    enum method method;
    struct tree *tree;
    size_t known_steps; /* that it has learnt from */
    double error;       /* the part of those that the tree gets wrong */
};

/* From the steps before END. */
struct lessons availability_lessons(const struct timeline *timeline, size_t end, enum method method);
/* The caller destroys the tree. */
struct seer availability_train(const struct timeline *timeline, size_t end, enum method method);

/* The state at step TARGET, as seen from the step NOW, whose own state is known. */
enum presence availability_forecast(const struct seer *seer, const struct timeline *timeline, size_t now,
                                    size_t target, double chances[MOST_CLASSES]);

/* Of the coming STEPS. All zero without enough history. */
struct risk availability_risk(const struct seer *seer, const struct timeline *timeline, size_t now,
                              size_t steps);

/* The parts of the forecasts LEAD steps ahead that are right, from the step FIRST on. */
struct accuracy {
    size_t count;
    double tree;
    double same_as_now;
    double commonest; /* of the steps before FIRST */
};

struct accuracy availability_score(const struct seer *seer, const struct timeline *timeline, size_t first,
                                   size_t lead);
/* The step that has half of the known ones before it. */
size_t availability_middle(const struct timeline *timeline);

#endif
