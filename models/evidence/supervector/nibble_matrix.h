/* Rows of four bits a value, each with its own scale. Rounding adds noise of about 1.2% of a row's
 * energy, if its values are of one size throughout. */
#pragma once

#include "models/evidence/supervector/byte_matrix.h"
#include "models/simd/nibbles.h"

typedef struct {
    const NibbleKernels *kernels;
    size_t rows;
    size_t width; /* a multiple of NIBBLE_UNIT, up to SUPERVECTOR_MAX_VALUES */
    float *scales;
    uint8_t *values;
} NibbleMatrix;

/* All zeros. Destroy it even after a failure. */
MUST_CHECK bool nibble_matrix_init(NibbleMatrix *matrix, size_t rows, size_t width, Error *error);

/* Leaves it empty, and fit to be destroyed again. */
void nibble_matrix_destroy(NibbleMatrix *matrix);

/* The stored form has no shape, so a matrix must have it before it is read. */
void nibble_matrix_write(const NibbleMatrix *matrix, Writer *writer);
void nibble_matrix_read(NibbleMatrix *matrix, Reader *reader);

/* The scale is such that the row's product with `values` is still their squared length. */
void nibble_matrix_set(NibbleMatrix *matrix, size_t row, const float *values);

/* Multiplies `count` rows by the probe: those that `rows` lists, or the first if it is NULL. */
void nibble_matrix_dots(const NibbleMatrix *matrix, const size_t *rows, size_t count, Probe probe,
                        float *out);

/* Subtracts from `vector` each row times its product with the probe. */
void nibble_matrix_remove(const NibbleMatrix *matrix, Probe probe, float *vector);
