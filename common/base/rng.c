/* SplitMix64. */
#include "common/base/rng.h"

#include <math.h>

uint64_t rng_next(Rng *rng)
{
    uint64_t z = rng->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

Rng rng_new(uint64_t seed, uint64_t stream)
{
    Rng rng = {seed};
    rng.state = rng_next(&rng) ^ stream;
    rng.state = rng_next(&rng);
    return rng;
}

size_t rng_below(Rng *rng, size_t limit)
{
    return (size_t)(((unsigned __int128)rng_next(rng) * limit) >> 64);
}

double rng_uniform(Rng *rng, double low, double high)
{
    return low + (high - low) * (double)(rng_next(rng) >> 11) * 0x1p-53;
}

double rng_normal(Rng *rng)
{
    const double radius = sqrt(-2 * log(1 - rng_uniform(rng, 0, 1)));
    return radius * cos(rng_uniform(rng, 0, 2 * M_PI));
}

void rng_permutation(Rng *rng, size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t other = rng_below(rng, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}
