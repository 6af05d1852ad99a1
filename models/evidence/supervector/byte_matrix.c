#include "models/evidence/supervector/byte_matrix.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/recipe.h"

static const float MAX_SCALE = 1e4F;
static const float NEGLIGIBLE = 1e-15F;

bool byte_matrix_init(ByteMatrix *matrix, size_t rows, size_t width, Error *error)
{
    *matrix = (ByteMatrix){.rows = rows, .width = width};
    return (matrix->scales = memory_new(rows, sizeof(float), error)) &&
           (matrix->values = memory_new(rows, width, error));
}

void byte_matrix_destroy(ByteMatrix *matrix)
{
    free(matrix->scales);
    free(matrix->values);
    *matrix = (ByteMatrix){0};
}

void byte_matrix_write(const ByteMatrix *matrix, Writer *writer)
{
    write_floats(writer, matrix->scales, matrix->rows);
    write_bytes(writer, matrix->values, matrix->rows * matrix->width);
}

void byte_matrix_read(ByteMatrix *matrix, Reader *reader)
{
    read_floats(reader, matrix->scales, matrix->rows, 0, MAX_SCALE);
    const uint8_t *values = read_bytes(reader, matrix->rows * matrix->width);
    if (values)
        memcpy(matrix->values, values, matrix->rows * matrix->width);
}

/* Rounds so that the largest magnitude becomes `limit`, and returns what one step stands for. */
static float quantise(const ProductKernels *kernels, const float *values, size_t length,
                      float limit, int16_t *out)
{
    const float peak = MAX(kernels->measure(values, length).peak, NEGLIGIBLE);
    kernels->narrow(values, length, limit / peak, out);
    return peak / limit;
}

void byte_matrix_set(const ProductKernels *kernels, ByteMatrix *matrix, size_t row,
                     const float *values)
{
    int16_t whole[SUPERVECTOR_MAX_VALUES];
    const size_t width = matrix->width;
    int8_t *bytes = byte_matrix_row(matrix, row);
    matrix->scales[row] = quantise(kernels, values, width, INT8_MAX, whole);
    for (size_t i = 0; i < width; i++)
        bytes[i] = (int8_t)whole[i];
}

void byte_matrix_add(const ProductKernels *kernels, const ByteMatrix *matrix, size_t row,
                     float weight, float *sum)
{
    weight *= matrix->scales[row];
    kernels->add_rows(byte_matrix_row(matrix, row), &weight, 1, matrix->width, sum);
}

float byte_matrix_dot(const ProductKernels *kernels, const ByteMatrix *matrix, size_t row,
                      Probe probe)
{
    return kernels->dot(byte_matrix_row(matrix, row), probe.values, matrix->width) *
           matrix->scales[row] * probe.scale;
}

Probe probe_of(const ProductKernels *kernels, const float *values, size_t length, int16_t *storage)
{
    return (Probe){storage, quantise(kernels, values, length, DOT_MAX_VALUE, storage)};
}

void vector_set_norm(const ProductKernels *kernels, float *values, size_t length, float norm)
{
    const float gain = norm / sqrtf(kernels->measure(values, length).squares + NEGLIGIBLE);
    for (size_t i = 0; i < length; i++)
        values[i] *= gain;
}
