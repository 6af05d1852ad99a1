/* Small symmetric eigenproblems, solved in double precision. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

enum {
    EIGEN_MAX_SIZE = 1024
};

/* matrix v = e (metric + ridge) v, where `ridge` goes on the diagonal. Only upper triangles are
 * read. A NULL metric is all zeros, so with a ridge of 1 it gives the ordinary problem. */
typedef struct {
    size_t size;
    const float *matrix;
    const float *metric;
    float ridge;
} Eigenproblem;

/* Writes the `count` largest values, largest first, and their vectors as rows, of unit length under
 * the metric. `vectors` may be the problem's matrix. */
MUST_CHECK bool eigen_solve(Eigenproblem problem, size_t count, float *values, float *vectors,
                            Error *error);
