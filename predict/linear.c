#include "predict/linear.h"

#include "base/base.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    LONG_ORDER = 16,
    MOST_TERMS = LONG_ORDER + 1,
    ERROR_RUN_UP = 32, /* samples over which past errors are rebuilt */
    REWEIGHTINGS = 4,
    SAMPLES_PER_TERM = 5,
    LMS_ORDER = 8,
};

#define LMS_RATE 0.5F
#define NLMS_RATE 0.1F

struct orders {
    int values;
    int differences;
    int errors;
};

static struct orders orders_of(const struct model_class *model)
{
    return (struct orders){model->order[0], model->order[1], model->order[2]};
}

static float series_at(struct orders orders, const float *sample)
{
    return orders.differences ? sample[0] - sample[-1] : sample[0];
}

/* What the series after NOW is a weighted sum of. ERRORS points at the error that was made at NOW. */
static int list_terms(struct orders orders, const float *now, const float *errors, double terms[MOST_TERMS])
{
    int count = 0;
    terms[count++] = 1;
    for (int age = 0; age < orders.values; age++)
        terms[count++] = series_at(orders, now - age);
    for (int age = 0; age < orders.errors; age++)
        terms[count++] = errors[-age];
    return count;
}

static float combine(struct orders orders, const float *weights, const float *now, const float *errors)
{
    double terms[MOST_TERMS];
    double total = 0;
    for (int i = 0, count = list_terms(orders, now, errors, terms); i < count; i++)
        total += weights[i] * terms[i];
    return (float)total;
}

static float next_linear(const struct model_class *model, const struct parameters *parameters,
                         const float *now)
{
    struct orders orders = orders_of(model);
    const float *weights = parameters->values + LINEAR_CONSTANT;
    float errors[LONG_ORDER + ERROR_RUN_UP] = {0};
    float *latest = errors + COUNT_OF(errors) - 1;
    if (parameters->values[LINEAR_IS_FITTED] == 0)
        return *now;
    for (int age = orders.errors ? ERROR_RUN_UP - 1 : -1; age >= 0; age--)
        latest[-age] =
            series_at(orders, now - age) - combine(orders, weights, now - age - 1, latest - age - 1);
    return combine(orders, weights, now, latest) + (orders.differences ? *now : 0);
}

/* The upper half of the normal equations, with the right-hand side as a last column. */
struct system {
    int size;
    double rows[MOST_TERMS][MOST_TERMS + 1];
};

static void add_observation(struct system *system, const double terms[MOST_TERMS + 1], double weight)
{
    for (int i = 0; i < system->size; i++)
        for (int j = i; j <= system->size; j++)
            system->rows[i][j] += weight * terms[i] * terms[j];
}

/* The matrix is positive definite, with a little help for terms that never vary, so no pivot is sought. */
static void solve(struct system *system, float *solution)
{
    int size = system->size;
    for (int i = 0; i < size; i++) {
        system->rows[i][i] = system->rows[i][i] * (1 + 1e-7) + 1e-12;
        for (int j = 0; j < i; j++)
            system->rows[i][j] = system->rows[j][i];
    }
    for (int i = 0; i < size; i++) {
        for (int row = 0; row < size; row++) {
            double factor = row == i ? 0 : system->rows[row][i] / system->rows[i][i];
            for (int column = i; column <= size; column++)
                system->rows[row][column] -= factor * system->rows[i][column];
        }
    }
    for (int i = 0; i < size; i++)
        solution[i] = (float)(system->rows[i][size] / system->rows[i][i]);
}

/* Least squares, reweighted towards least absolute error, which is what forecasts are judged by. */
static void regress(struct orders orders, struct history history, const float *errors, int reweightings,
                    float *weights)
{
    /* Measured from their mean, or a high level would drown the differences between the terms. */
    double mean = 0;
    for (size_t t = 0; t < history.count; t++)
        mean += series_at(orders, history.samples + t) / (double)history.count;
    double typical_miss = 0;
    for (int round = 0; round <= reweightings; round++) {
        struct system system = {0};
        double total_miss = 0;
        for (size_t t = (size_t)orders.values + 1; t < history.count; t++) {
            double terms[MOST_TERMS + 1];
            system.size = list_terms(orders, history.samples + t - 1, errors + t - 1, terms);
            double miss = terms[system.size] = series_at(orders, history.samples + t) - mean;
            for (int i = 0; i < system.size; i++) {
                terms[i] -= i >= 1 && i <= orders.values ? mean : 0;
                miss -= round > 0 ? weights[i] * terms[i] : 0;
            }
            total_miss += fabs(miss);
            double weight = round == 0 ? 1 : 1 / (fabs(miss) + 0.02 * typical_miss + 1e-12);
            add_observation(&system, terms, weight);
        }
        typical_miss = total_miss / (double)history.count;
        solve(&system, weights);
    }
    double constant = weights[0] + mean;
    for (int i = 1; i <= orders.values; i++)
        constant -= weights[i] * mean;
    weights[0] = (float)constant;
}

/* Rebuilding past errors must converge, which it does if their weights sum to less than 1 in size. */
static void make_invertible(float *weights, int count)
{
    float total = 0;
    for (int i = 0; i < count; i++)
        total += fabsf(weights[i]);
    for (int i = 0; i < count && total > 0.95F; i++)
        weights[i] *= 0.95F / total;
}

/* Hannan and Rissanen's method: a long autoregression supplies the errors, which are then just more terms. */
static void fit_linear(const struct model_class *model, struct parameters *parameters, struct history history,
                       const struct effort *effort, struct random *random)
{
    (void)effort, (void)random;
    struct orders orders = orders_of(model);
    int affordable = (int)MIN(history.count / SAMPLES_PER_TERM, LONG_ORDER);
    float *padded = allocate(LONG_ORDER + history.count, sizeof *padded);
    float *errors = padded + LONG_ORDER;
    if (orders.errors > 0) {
        float weights[MOST_TERMS] = {0};
        struct orders long_orders = {affordable, orders.differences, 0};
        regress(long_orders, history, errors, 0, weights);
        for (size_t t = 1; t < history.count; t++)
            errors[t] = series_at(orders, history.samples + t) -
                        combine(long_orders, weights, history.samples + t - 1, errors);
    } else {
        orders.values = MIN(orders.values, affordable);
    }
    *parameters = (struct parameters){.values = {[LINEAR_IS_FITTED] = 1}};
    regress(orders, history, errors, REWEIGHTINGS, parameters->values + LINEAR_CONSTANT);
    make_invertible(parameters->values + LINEAR_WEIGHTS + orders.values, orders.errors);
    free(padded);
}

const struct model_class ma_model = {.next = next_linear, .fit = fit_linear, .order = {0, 0, 4}};
const struct model_class ar_model = {.next = next_linear, .fit = fit_linear, .order = {LONG_ORDER, 0, 0}};
const struct model_class arma_model = {.next = next_linear, .fit = fit_linear, .order = {2, 0, 1}};
const struct model_class arima_model = {.next = next_linear, .fit = fit_linear, .order = {2, 1, 1}};

static float next_filtered(const struct model_class *model, const struct parameters *parameters,
                           const float *now)
{
    (void)model;
    float total = *now;
    for (int age = 0; age < LMS_ORDER; age++)
        total += parameters->values[age] * now[-age];
    return total;
}

/* w += rate * error * x. NLMS divides the rate by the power of x. Plain LMS has a fixed rate, which must
 * suit the scale of the load: the greatest power so far sets it, and keeps it stable. */
static void adapt_filter(const struct model_class *model, struct parameters *parameters, const float *now)
{
    float *greatest_power = &parameters->values[LMS_ORDER];
    float error = *now - next_filtered(model, parameters, now - 1);
    float power = 0;
    for (int age = 1; age <= LMS_ORDER; age++)
        power += now[-age] * now[-age];
    *greatest_power = fmaxf(*greatest_power, power);
    bool normalises = model->order[0];
    float step =
        error * (normalises ? NLMS_RATE / (power + *now * *now) : LMS_RATE / (*greatest_power + *now * *now));
    for (int age = 0; age < LMS_ORDER && isfinite(step); age++)
        parameters->values[age] += step * now[-age - 1];
}

const struct model_class lms_model = {.next = next_filtered, .adapt = adapt_filter, .order = {false}};
const struct model_class nlms_model = {.next = next_filtered, .adapt = adapt_filter, .order = {true}};
