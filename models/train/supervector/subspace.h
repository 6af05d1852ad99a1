/* The principal directions of a large matrix of bytes, by subspace iteration. The work is cut into
 * fixed tiles, so results do not depend on the thread count. */
#pragma once

#include "common/base/rng.h"
#include "models/evidence/supervector/byte_matrix.h"
#include "models/train/supervector/eigen.h"

typedef struct {
    size_t count;
    size_t width;
    float *directions; /* [count][width]: orthonormal, or zero past the matrix's rank */
    float energies[EIGEN_MAX_SIZE]; /* the rows' summed squares along each, largest first */
} Subspace;

/* `count` is at most half of EIGEN_MAX_SIZE. The caller frees the directions, whatever happens. */
MUST_CHECK bool subspace_find(const ByteMatrix *matrix, size_t count, Rng *rng, size_t threads,
                              Subspace *subspace, Error *error);

/* Writes each row's `subspace->count` coordinates. */
MUST_CHECK bool subspace_project(const Subspace *subspace, const ByteMatrix *matrix, size_t threads,
                                 float *coordinates, Error *error);

/* Replaces the directions with `count` mixtures of them, each given by a row of `weights`. */
MUST_CHECK bool subspace_mix(Subspace *subspace, const float *weights, size_t count, Error *error);
