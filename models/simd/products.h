/* Products with long rows of bytes, which is how supervectors and their transforms are kept. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/simd/isa.h"

enum {
    DOT_UNIT = 2 * LANES, /* a dot product's length is a multiple of this */
    DOT_MAX_VALUE = 8191  /* of its 16-bit side, so that no partial sum overflows */
};

typedef struct {
    float squares;
    float peak; /* the largest magnitude */
} Extent;

/* All other lengths are multiples of LANES. */
typedef struct {
    float (*dot)(const int8_t *row, const int16_t *vector, size_t length);

    /* Adds weights[r] times row r to `sum`, for `count` adjacent rows. */
    void (*add_rows)(const int8_t *rows, const float *weights, size_t count, size_t length,
                     float *sum);

    Extent (*measure)(const float *values, size_t length);

    /* Rounds values[i] * gain, which must fit, to the nearest whole number. */
    void (*narrow)(const float *values, size_t length, float gain, int16_t *out);
} ProductKernels;

ISA_TABLES(ProductKernels, product_kernels)
