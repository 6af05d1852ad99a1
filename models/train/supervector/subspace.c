#include "models/train/supervector/subspace.h"

#include <cblas.h>
#include <math.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"

enum {
    TILE = 512,
    ITERATIONS = 3,
    SPARE_DIRECTIONS = 24 /* iterated along with those wanted, which then converge sooner */
};
static const float LEAST_ENERGY_SHARE = 1e-6F;

typedef struct {
    const ByteMatrix *matrix;
    const Subspace *subspace;
    float *coordinates; /* [row][direction] */
} Product;

typedef struct {
    size_t row, column;
    int rows, columns;
} Tile;

static Tile load_tile(const ByteMatrix *matrix, size_t row, size_t column, float *values)
{
    const size_t rows = MIN(TILE, matrix->rows - row);
    const size_t columns = MIN(TILE, matrix->width - column);
    for (size_t r = 0; r < rows; r++) {
        const int8_t *bytes = byte_matrix_row(matrix, row + r) + column;
        const float scale = matrix->scales[row + r];
        for (size_t c = 0; c < columns; c++)
            values[r * TILE + c] = scale * (float)bytes[c];
    }
    return (Tile){row, column, (int)rows, (int)columns};
}

/* coordinates = matrix directions', for one strip of rows. */
static bool project_strip(void *context, size_t strip, size_t worker, Error *error)
{
    (void)worker;
    const Product *product = context;
    const Subspace *subspace = product->subspace;
    float *values = memory_new(TILE, TILE * sizeof *values, error);
    for (size_t column = 0; values && column < subspace->width; column += TILE) {
        const Tile tile = load_tile(product->matrix, strip * TILE, column, values);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, tile.rows, (int)subspace->count,
                    tile.columns, 1, values, TILE, subspace->directions + column,
                    (int)subspace->width, column > 0,
                    product->coordinates + tile.row * subspace->count, (int)subspace->count);
    }
    const bool done = values != NULL;
    free(values);
    return done;
}

/* directions = coordinates' matrix, for one strip of columns. */
static bool rebuild_strip(void *context, size_t strip, size_t worker, Error *error)
{
    (void)worker;
    const Product *product = context;
    const Subspace *subspace = product->subspace;
    float *values = memory_new(TILE, TILE * sizeof *values, error);
    for (size_t row = 0; values && row < product->matrix->rows; row += TILE) {
        const Tile tile = load_tile(product->matrix, row, strip * TILE, values);
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)subspace->count, tile.columns,
                    tile.rows, 1, product->coordinates + row * subspace->count,
                    (int)subspace->count, values, TILE, row > 0, subspace->directions + tile.column,
                    (int)subspace->width);
    }
    const bool done = values != NULL;
    free(values);
    return done;
}

bool subspace_project(const Subspace *subspace, const ByteMatrix *matrix, size_t threads,
                      float *coordinates, Error *error)
{
    Product product = {matrix, subspace, coordinates};
    return parallel_for(threads, howmany(matrix->rows, TILE), project_strip, &product, error);
}

bool subspace_mix(Subspace *subspace, const float *weights, size_t count, Error *error)
{
    const int width = (int)subspace->width;
    float *mixed = memory_new(count, subspace->width * sizeof *mixed, error);
    if (!mixed)
        return false;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, width, (int)subspace->count,
                1, weights, (int)subspace->count, subspace->directions, width, 0, mixed, width);
    free(subspace->directions);
    subspace->directions = mixed;
    subspace->count = count;
    return true;
}

static bool orthonormalise(Subspace *subspace, float *square, Error *error)
{
    const size_t count = subspace->count;
    float *energies = subspace->energies;
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasNoTrans, (int)count, (int)subspace->width, 1,
                subspace->directions, (int)subspace->width, 0, square, (int)count);
    if (!eigen_solve((Eigenproblem){count, square, NULL, 1}, count, energies, square, error))
        return false;
    for (size_t k = 0; k < count; k++) {
        const bool real = energies[k] > LEAST_ENERGY_SHARE * energies[0];
        cblas_sscal((int)count, real ? 1 / sqrtf(energies[k]) : 0, square + k * count, 1);
    }
    return subspace_mix(subspace, square, count, error);
}

/* SpeakerChange the subspace so that the coordinates are uncorrelated, and keeps its leading
 * directions. */
static bool keep_leading(Subspace *subspace, const Product *product, size_t count, float *square,
                         Error *error)
{
    const int size = (int)subspace->count;
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, size, (int)product->matrix->rows, 1,
                product->coordinates, size, 0, square, size);
    return eigen_solve((Eigenproblem){subspace->count, square, NULL, 1}, count, subspace->energies,
                       square, error) &&
           subspace_mix(subspace, square, count, error);
}

bool subspace_find(const ByteMatrix *matrix, size_t count, Rng *rng, size_t threads,
                   Subspace *subspace, Error *error)
{
    const size_t size = count + SPARE_DIRECTIONS;
    *subspace = (Subspace){.count = size, .width = matrix->width};
    Product product = {matrix, subspace, NULL};
    float *square = NULL;
    bool done = (subspace->directions = memory_new(size, matrix->width * sizeof(float), error)) &&
                (product.coordinates = memory_new(matrix->rows, size * sizeof(float), error)) &&
                (square = memory_new(size, size * sizeof(float), error));
    for (size_t i = 0; done && i < matrix->rows * size; i++)
        product.coordinates[i] = (float)rng_uniform(rng, -1, 1);
    for (size_t i = 0; done && i < ITERATIONS; i++)
        done =
            parallel_for(threads, howmany(matrix->width, TILE), rebuild_strip, &product, error) &&
            orthonormalise(subspace, square, error) &&
            subspace_project(subspace, matrix, threads, product.coordinates, error);
    done = done && keep_leading(subspace, &product, count, square, error);
    free(product.coordinates);
    free(square);
    return done;
}
