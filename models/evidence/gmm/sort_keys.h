/* Sort keys: weighted sums of a frame's features that say where in a sorted mixture to search. */
#pragma once

#include "models/evidence/gmm/gmm.h"

enum {
    SORT_KEYS_MAX = 32
};

/* With none, the mixture is always searched whole. With one it is sorted along it, as in Saeidi et
 * al. With more it is sorted into blocks of LANES Gaussians that lie close together in key space.
 */
typedef struct {
    size_t count;
    float weights[SORT_KEYS_MAX][GMM_MAX_DIMENSIONS];
} SortKeys;

/* Writes the `keys->count` keys of one vector. */
void sort_keys_apply(const SortKeys *keys, const float *vector, size_t dimensions, float *values);

void sort_keys_write(const SortKeys *keys, size_t dimensions, Writer *writer);
void sort_keys_read(SortKeys *keys, size_t dimensions, Reader *reader);
