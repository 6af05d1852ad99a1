/* The inner loops of scoring a subset of features. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/simd/isa.h"

/* Log likelihoods are kept as whole numbers of this many to 1. Sums of them are exact, so the
 * features of a subset can be added and taken away in any order. */
#define FIXED_ONE 4096.0F
#define FIXED_LEAST (-1000 * FIXED_ONE) /* of one feature, so that 128 of them fit 32 bits */

/* One feature under LANES Gaussians: its log likelihood is peak - (x - mean)^2 * curvature. */
typedef struct {
    Lanes mean;
    Lanes curvature;
    Lanes peak;
} Marginal;

/* Arrays of [block] cover the Gaussians, LANES to a block. */
typedef struct {
    /* Adds `sign` (1 or -1) times the log likelihoods of each frame's value to logs[frame][block].
     */
    void (*add_marginal)(const Marginal *marginals, size_t blocks, const float *values,
                         size_t frames, int32_t sign, int32_t *logs);

    /* Turns logs[frame][block] into posteriors[frame][block]. */
    void (*posteriors)(const int32_t *logs, size_t blocks, size_t frames, Lanes *posteriors);

    /* sums[c][block] = sum over frames of columns[c][frame] * posteriors[frame][block] */
    void (*weigh_columns)(const float *const *columns, size_t column_count, const Lanes *posteriors,
                          size_t blocks, size_t frames, Lanes *sums);

    /* products[i] = a . others[i], each `length` long. */
    void (*dot_rows)(const Lanes *a, const Lanes *others, size_t count, size_t length,
                     float *products);
} JudgeKernels;

ISA_TABLES(JudgeKernels, judge_kernels)
