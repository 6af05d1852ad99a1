/* A sorted universal background model, laid out for searching. It is immutable, and sees only the
 * first `gmm->dimensions` features of a frame. */
#pragma once

#include "models/evidence/gmm/gmm.h"
#include "models/evidence/gmm/sort_keys.h"
#include "models/simd/gaussians.h"
#include "models/simd/spectrum.h"

enum {
    UBM_MAX_BLOCKS = GMM_MAX_GAUSSIANS / LANES
};

typedef struct {
    Gmm *gmm;
    SortKeys keys;
    const GaussianKernels *kernels;
    const SpectrumKernels *matrix;
    size_t block_count;
    size_t term_count;
    Lanes *blocks; /* a last block that is not full is padded with impossible Gaussians */
    BandRow key_rows[SORT_KEYS_MAX];
    float sorted_keys[GMM_MAX_GAUSSIANS]; /* with one key: that of each mean */
    /* With several: rows on (keys, 1) that are highest for the block with the nearest centre. */
    BandRow nearness_rows[UBM_MAX_BLOCKS];
    float nearness[UBM_MAX_BLOCKS][SORT_KEYS_MAX + 1];
} Ubm;

/* Copies `gmm`, which must be in the order of its keys already. `keys` may be NULL for none. */
MUST_CHECK Ubm *ubm_new(const Gmm *gmm, const SortKeys *keys, Error *error);

/* Takes NULL. */
void ubm_free(Ubm *ubm);

void ubm_write(const Ubm *ubm, Writer *writer);
MUST_CHECK Ubm *ubm_read(Reader *reader, Error *error);
