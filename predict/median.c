#include "predict/median.h"

#include <stdint.h>
#include <string.h>

enum { LANES = 4 };

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));
typedef int32_t mask __attribute__((vector_size(sizeof(vector))));

struct sides {
    float lower;
    float higher;
    float all;
};

static float sum_of(vector lanes)
{
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

static struct sides weigh_sides(const float *values, const float *weights, int count, float pivot)
{
    vector lower = {0};
    vector higher = {0};
    vector all = {0};
    for (int i = 0; i < count; i += LANES) {
        vector value = {0};
        vector weight = {0};
        if (i + LANES <= count) {
            value = *(const vector *)(values + i);
            weight = *(const vector *)(weights + i);
        } else {
            value = (vector){values[i], values[i + (i + 1 < count)], values[count - 1]};
            weight =
                (vector){weights[i], i + 1 < count ? weights[i + 1] : 0, i + 2 < count ? weights[i + 2] : 0};
        }
        lower += (vector)((mask)weight & (value < pivot));
        higher += (vector)((mask)weight & (value > pivot));
        all += weight;
    }
    return (struct sides){sum_of(lower), sum_of(higher), sum_of(all)};
}

float weighted_median(float *values, float *weights, int count)
{
    /* The weight of what has been dropped on either side. */
    float below = 0;
    float above = 0;
    for (;;) {
        float pivot = values[count / 2];
        struct sides sides = weigh_sides(values, weights, count, pivot);
        float half = (below + sides.all + above) / 2;
        float direction = 0;
        if (below + sides.lower > half) {
            direction = -1;
            above += sides.all - sides.lower;
        } else if (above + sides.higher > half) {
            direction = 1;
            below += sides.all - sides.higher;
        }
        int kept = 0;
        for (int i = 0; i < count && direction != 0; i++) {
            float value = values[i];
            values[kept] = value;
            weights[kept] = weights[i];
            kept += (value - pivot) * direction > 0;
        }
        if (kept == 0)
            return pivot;
        count = kept;
    }
}

float window_median(const float *now, int width)
{
    if (width == 1)
        return *now;
    float values[WIDEST_WINDOW];
    float weights[WIDEST_WINDOW];
    memcpy(values, now - width + 1, (size_t)width * sizeof *values);
    for (int i = 0; i < width; i++)
        weights[i] = 1;
    return weighted_median(values, weights, width);
}
