/* A speaker's model under one UBM: the MAP offset of each mean, in small integers. */
#pragma once

#include "models/evidence/gmm/statistics.h"
#include "models/simd/offsets.h"

/* A voiceprint's view. Its payload is the UBM's number, the counts and the offsets. */
typedef struct {
    size_t ubm;
    const uint8_t *counts; /* floats, not aligned */
    const int8_t *offsets;
    float biases[];
} Adaptation;

/* Writes the offsets [gaussian][dimension] for the statistics and those behind `previous`, which
 * may be NULL, and the total counts unless `counts` is NULL. */
void adaptation_estimate(const Statistics *statistics, const Adaptation *previous, double relevance,
                         float *counts, int8_t *offsets);

/* -|o|^2 / 2 for one Gaussian. */
float adaptation_bias(const int8_t *offsets, size_t dimensions);

MUST_CHECK bool adaptation_write(size_t ubm, const Statistics *statistics,
                                 const Adaptation *previous, double relevance, Writer *payload,
                                 Error *error);

/* `shape` is any of the `ubm_count` UBMs. */
MUST_CHECK Adaptation *adaptation_view(const Gmm *shape, size_t ubm_count, Reader *payload,
                                       size_t *view_bytes, Error *error);

/* The search that enrolls a speaker whose calls get `search`. One key's window misses so many best
 * Gaussians that it enrolls exhaustively, as in the paper. Under several keys, voiceprints do
 * better for having had the same search as their calls. */
static inline SearchSettings adaptation_search(const Ubm *ubm, SearchSettings search)
{
    if (ubm->keys.count == 1)
        search.width = SIZE_MAX;
    return search;
}
