/* Seeded random numbers for training and tests; never for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Rng;

/* Each `stream` of a seed is independent. Give every work item its own, and the result does not
 * depend on which thread takes it. */
Rng rng_new(uint64_t seed, uint64_t stream);

uint64_t rng_next(Rng *rng);
size_t rng_below(Rng *rng, size_t limit);
double rng_uniform(Rng *rng, double low, double high);
double rng_normal(Rng *rng);

/* Fills `order` with 0 to count - 1 in random order. */
void rng_permutation(Rng *rng, size_t *order, size_t count);
