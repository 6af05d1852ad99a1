/* Rows of one byte a value, each with its own scale, and the vectors that they are multiplied by.
 */
#pragma once

#include "common/base/bytes.h"
#include "models/simd/products.h"

typedef struct {
    size_t rows;
    size_t width; /* a multiple of LANES, up to SUPERVECTOR_MAX_VALUES */
    float *scales;
    int8_t *values;
} ByteMatrix;

/* A vector in the form that dot products take. */
typedef struct {
    int16_t *values;
    float scale;
} Probe;

/* All zeros. Destroy it even after a failure. */
MUST_CHECK bool byte_matrix_init(ByteMatrix *matrix, size_t rows, size_t width, Error *error);

/* Leaves it empty, and fit to be destroyed again. */
void byte_matrix_destroy(ByteMatrix *matrix);

/* The stored form has no shape, so a matrix must have it before it is read. */
void byte_matrix_write(const ByteMatrix *matrix, Writer *writer);
void byte_matrix_read(ByteMatrix *matrix, Reader *reader);

static inline int8_t *byte_matrix_row(const ByteMatrix *matrix, size_t row)
{
    return matrix->values + row * matrix->width;
}

void byte_matrix_set(const ProductKernels *kernels, ByteMatrix *matrix, size_t row,
                     const float *values);

/* Adds `weight` times a row to `sum`. */
void byte_matrix_add(const ProductKernels *kernels, const ByteMatrix *matrix, size_t row,
                     float weight, float *sum);

float byte_matrix_dot(const ProductKernels *kernels, const ByteMatrix *matrix, size_t row,
                      Probe probe);

/* Rounds `values` into `storage`, which the probe then points to. */
Probe probe_of(const ProductKernels *kernels, const float *values, size_t length, int16_t *storage);

/* Scales `values` to a Euclidean length of `norm`, unless they are all but zero. */
void vector_set_norm(const ProductKernels *kernels, float *values, size_t length, float norm);
