/* A mixture of diagonal Gaussians, as it is estimated and stored. */
#pragma once

#include <stddef.h>

#include "common/base/bytes.h"
#include "common/base/error.h"

enum {
    GMM_MAX_GAUSSIANS = 4096,
    GMM_MAX_DIMENSIONS = 128
};

typedef struct {
    size_t gaussians;
    size_t dimensions;
    float *weights;
    float *means;     /* [gaussian][dimension] */
    float *variances; /* [gaussian][dimension] */
} Gmm;

/* All zeros. Release it with free(). */
MUST_CHECK Gmm *gmm_new(size_t gaussians, size_t dimensions, Error *error);

/* A new mixture whose Gaussian i is `gmm`'s order[i]; a plain copy when `order` is NULL. */
MUST_CHECK Gmm *gmm_copy(const Gmm *gmm, const size_t *order, Error *error);

void gmm_write(const Gmm *gmm, Writer *writer);
MUST_CHECK Gmm *gmm_read(Reader *reader, Error *error);
