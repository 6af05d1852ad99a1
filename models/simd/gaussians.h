/* Log likelihoods of diagonal Gaussians, in blocks of LANES. With a frame expanded to its terms
 * (x, x^2, 1), each is a dot product, and a block is one Lanes of coefficients for each term. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/simd/isa.h"

enum {
    SELECT_MAX = 64
};

/* For each of LANES frames, the number of one chosen item. */
typedef struct {
    _Alignas(64) int32_t lane[LANES];
} Choices;

typedef struct {
    /* Writes LANES rows of `term_count` terms, made from `dimensions` values of each row; rows past
     * `count` repeat the last. */
    void (*expand)(const float *rows, size_t stride, size_t count, size_t dimensions, float *terms,
                   size_t term_count);

    /* out[f * block_count + b] scores frame f against block b. */
    void (*score_all)(const Lanes *blocks, size_t block_count, const float *terms,
                      size_t term_count, Lanes *out);

    /* out[f * count + i] scores frame f against block chosen[i].lane[f]. */
    void (*score_chosen)(const Lanes *blocks, const Choices *chosen, size_t count,
                         const float *terms, size_t term_count, Lanes *out);

    /* out[b].lane[f] is the highest of scores[f * block_count + b]. */
    void (*peaks)(const Lanes *scores, size_t block_count, Lanes *out);

    /* The positions of each lane's `top` highest values, highest first. Values that agree to one
     * part in 2^23 / count may be taken in either order. */
    void (*select)(const Lanes *values, size_t count, size_t top, Choices *best);

    /* Turns each lane's `count` log likelihoods into posteriors, and gives the log of their sum. */
    void (*softmax)(Lanes *values, size_t count, Lanes *log_total);

    /* The same across all the lanes of one frame's scores. */
    float (*softmax_frame)(Lanes *values, size_t count);

    /* For each posterior above `least`, adds that much of the frame's terms to its Gaussian's row
     * of `sums`. posteriors[i] belongs to block blocks[i * LANES], or to block i without `blocks`.
     */
    void (*gather_terms)(const Lanes *posteriors, const int32_t *blocks, size_t count, float least,
                         const float *terms, size_t term_count, float *sums);

    /* Adds each of `count` rows, times its posteriors, to the sums of its `top` Gaussians. */
    void (*gather_rows)(const Choices *gaussians, const Lanes *posteriors, size_t top,
                        const float *rows, size_t count, size_t stride, float *counts, float *sums);
} GaussianKernels;

ISA_TABLES(GaussianKernels, gaussian_kernels)

/* Terms lie in a row as x, then x^2, then 1, and rows are padded with zeros to this length. */
static inline size_t term_stride(size_t term_count)
{
    return (term_count + LANES - 1) / LANES * LANES;
}
