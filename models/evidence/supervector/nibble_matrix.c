#include "models/evidence/supervector/nibble_matrix.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/recipe.h"

static const float MAX_SCALE = 1e4F;

/* Steps between levels to try, in root mean squares. The first is the best for normal values, and
 * the rest clip heavy tails less. */
static const float STEPS[] = {0.34F, 0.39F, 0.45F, 0.53F, 0.65F, 0.85F};

static uint8_t *row_of(const NibbleMatrix *matrix, size_t row)
{
    return matrix->values + row * matrix->width / 2;
}

bool nibble_matrix_init(NibbleMatrix *matrix, size_t rows, size_t width, Error *error)
{
    *matrix = (NibbleMatrix){.kernels = nibble_kernels(isa_best()), .rows = rows, .width = width};
    return (matrix->scales = memory_new(rows, sizeof(float), error)) &&
           (matrix->values = memory_new(rows, width / 2, error));
}

void nibble_matrix_destroy(NibbleMatrix *matrix)
{
    free(matrix->scales);
    free(matrix->values);
    *matrix = (NibbleMatrix){0};
}

void nibble_matrix_write(const NibbleMatrix *matrix, Writer *writer)
{
    write_floats(writer, matrix->scales, matrix->rows);
    write_bytes(writer, matrix->values, matrix->rows * matrix->width / 2);
}

void nibble_matrix_read(NibbleMatrix *matrix, Reader *reader)
{
    read_floats(reader, matrix->scales, matrix->rows, 0, MAX_SCALE);
    const uint8_t *values = read_bytes(reader, matrix->rows * matrix->width / 2);
    if (values)
        memcpy(matrix->values, values, matrix->rows * matrix->width / 2);
}

static int level_of(float value, float gain)
{
    return (int)(MIN(MAX(value * gain, -8), 7) + 8.5F) - 8;
}

/* Returns the squared length of the values along their rounded form. */
static double round_at(const float *values, size_t length, float gain, double *product)
{
    int64_t squares = 0;
    *product = 0;
    for (size_t i = 0; i < length; i++) {
        const int64_t level = level_of(values[i], gain);
        squares += level * level;
        *product += (double)level * values[i];
    }
    return *product * *product / (double)MAX(squares, 1);
}

void nibble_matrix_set(NibbleMatrix *matrix, size_t row, const float *values)
{
    const size_t width = matrix->width;
    const float squares = product_kernels(isa_best())->measure(values, width).squares;
    float best_gain = 0;
    double best_kept = 0;
    matrix->scales[row] = 0;
    for (size_t s = 0; squares > 0 && s < COUNT_OF(STEPS); s++) {
        const float gain = sqrtf((float)width) / (STEPS[s] * sqrtf(squares));
        double product;
        const double kept = round_at(values, width, gain, &product);
        if (kept <= best_kept)
            break;
        best_kept = kept;
        best_gain = gain;
        matrix->scales[row] = (float)(squares / product);
    }
    uint8_t *nibbles = memset(row_of(matrix, row), 0, width / 2);
    for (size_t i = 0; i < width; i++)
        nibble_put(nibbles, i, level_of(values[i], best_gain));
}

static void multiply(const NibbleMatrix *matrix, const size_t *rows, size_t count,
                     CoarseVector vector, float scale, float *out)
{
    for (size_t first = 0; first < count; first += NIBBLE_ROWS) {
        const size_t size = MIN(NIBBLE_ROWS, count - first);
        const uint8_t *tile[NIBBLE_ROWS];
        for (size_t i = 0; i < size; i++)
            tile[i] = row_of(matrix, rows ? rows[first + i] : first + i);
        matrix->kernels->dots(tile, size, vector, out + first);
    }
    for (size_t i = 0; i < count; i++)
        out[i] *= matrix->scales[rows ? rows[i] : i] * scale;
}

void nibble_matrix_dots(const NibbleMatrix *matrix, const size_t *rows, size_t count, Probe probe,
                        float *out)
{
    _Alignas(64) int8_t bytes[SUPERVECTOR_MAX_VALUES];
    multiply(matrix, rows, count, matrix->kernels->coarsen(probe.values, matrix->width, bytes),
             probe.scale, out);
}

/* A few rows at a time, so that they are still in the cache when they are subtracted. */
void nibble_matrix_remove(const NibbleMatrix *matrix, Probe probe, float *vector)
{
    _Alignas(64) int8_t bytes[SUPERVECTOR_MAX_VALUES];
    const CoarseVector coarse = matrix->kernels->coarsen(probe.values, matrix->width, bytes);
    for (size_t first = 0; first < matrix->rows; first += NIBBLE_ROWS) {
        const NibbleMatrix tile = {matrix->kernels, MIN(NIBBLE_ROWS, matrix->rows - first),
                                   matrix->width, matrix->scales + first, row_of(matrix, first)};
        float weights[NIBBLE_ROWS];
        multiply(&tile, NULL, tile.rows, coarse, probe.scale, weights);
        for (size_t i = 0; i < tile.rows; i++)
            weights[i] *= -tile.scales[i];
        matrix->kernels->add_rows(tile.values, weights, tile.rows, tile.width, vector);
    }
}
