/* Scoring of MAP-adapted models. A model is the UBM plus an offset o for each mean, in deviations.
 * With z the frame's own distance from that mean, the adapted Gaussian is exp(o.z - |o|^2 / 2)
 * times as likely as the UBM's, so each model costs one dot product, which is taken in small
 * integers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/simd/gaussians.h"

/* Integer steps to one deviation. */
enum {
    OFFSET_STEPS = 40,
    DISTANCE_STEPS = 256
};

enum {
    DISTANCE_MAX_DIMENSIONS = 128,
    TOP_MAX = 10,
    BANK_MAX_GROUPS = 64
};

/* LANES frames, each against its `top` Gaussians. */
typedef struct {
    size_t frames;
    size_t top;
    const Choices *gaussians;
    const Lanes *posteriors;
    _Alignas(64) int16_t distances[LANES][TOP_MAX][DISTANCE_MAX_DIMENSIONS];
} Alignment;

/* One model. Reading runs up to 2 * LANES bytes past the offsets of the last Gaussian. */
typedef struct {
    const int8_t *offsets; /* [gaussian][dimension] */
    const float *biases;   /* [gaussian]: -|o|^2 / 2 */
} Offsets;

/* Many models side by side, in groups of LANES, with dimensions in pairs. */
typedef struct {
    size_t groups;
    const int8_t *offsets; /* [gaussian][group][pair][model][2] */
    const Lanes *biases;   /* [gaussian][group] */
} OffsetBank;

typedef struct {
    /* Fills in the distances; past the dimensions, `scales` must be 0. Rows, means and scales (the
     * reciprocal deviations) share one stride. */
    void (*measure)(Alignment *alignment, const float *rows, const float *means,
                    const float *scales, size_t stride);

    /* The frames' summed log likelihood ratio. */
    float (*score_one)(const Alignment *alignment, Offsets model, size_t dimensions);

    /* The same for every model of the bank, one Lanes for each group. */
    void (*score_bank)(const Alignment *alignment, OffsetBank bank, size_t dimensions, Lanes *sums);
} OffsetKernels;

ISA_TABLES(OffsetKernels, offset_kernels)
