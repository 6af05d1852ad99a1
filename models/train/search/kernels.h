/* The inner loops of the search for a sort key. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/simd/isa.h"

typedef struct {
    /* keys[b] = sum over d of weights[d] * points[b][d] */
    void (*project)(const Lanes *points, size_t count, size_t dimensions, const float *weights,
                    Lanes *keys);

    /* The whole part of (key - low) * scale, kept from 0 to `limit` - 1. */
    void (*quantise)(const Lanes *keys, size_t count, float low, float scale, size_t limit,
                     int32_t *buckets);
} SearchKernels;

ISA_TABLES(SearchKernels, search_kernels)
