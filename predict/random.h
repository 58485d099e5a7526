/* Seeded random numbers (SplitMix64), so that training is repeatable. */
#ifndef PVMLB_PREDICT_RANDOM_H
#define PVMLB_PREDICT_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline size_t random_below(struct random *random, size_t limit)
{
    return random_bits(random) % limit;
}

static inline float random_between(struct random *random, float low, float high)
{
    return low + (high - low) * (float)(random_bits(random) >> 40) / (float)(1 << 24);
}

#endif
