#include "models/train/supervector/scatter.h"

#include <cblas.h>
#include <math.h>

#include "common/base/memory.h"
#include "models/train/supervector/eigen.h"

static const double LEAST_RATIO = 0.002;

/* Moves the mean of the rows out of them and into `mean`, which starts at zero. */
static void take_mean(float *rows, size_t count, size_t size, float *mean)
{
    const float share = 1 / (float)count;
    for (size_t r = 0; r < count; r++)
        for (size_t d = 0; d < size; d++)
            mean[d] += share * rows[r * size + d];
    for (size_t r = 0; r < count; r++)
        for (size_t d = 0; d < size; d++)
            rows[r * size + d] -= mean[d];
}

static void sum_products(const float *rows, size_t count, size_t size, size_t divisor, float *sums)
{
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)size, (int)count, 1 / (float)divisor,
                rows, (int)size, 0, sums, (int)size);
}

bool scatter_measure(Scatter *scatter, float *rows, size_t size, Classes classes, Error *error)
{
    const size_t count = classes_rows(classes);
    *scatter =
        (Scatter){.size = size, .mean = memory_new(2 * size + 1, size * sizeof(float), error)};
    float *means = scatter->mean ? memory_new(classes.count, size * sizeof(float), error) : NULL;
    if (!means)
        return false;
    scatter->within = scatter->mean + size;
    scatter->between = scatter->within + size * size;
    take_mean(rows, count, size, scatter->mean);
    for (size_t c = 0; c < classes.count; c++) {
        const size_t members = classes.starts[c + 1] - classes.starts[c];
        take_mean(rows + classes.starts[c] * size, members, size, means + c * size);
        cblas_sscal((int)size, sqrtf((float)members), means + c * size, 1);
    }
    sum_products(rows, count, size, count - classes.count, scatter->within);
    sum_products(means, classes.count, size, count, scatter->between);
    for (size_t i = 0; i < size * size; i++)
        scatter->between[i] -= scatter->within[i] * (float)classes.count / (float)count;
    free(means);
    return true;
}

void scatter_destroy(Scatter *scatter)
{
    free(scatter->mean);
}

float scatter_level(const Scatter *scatter)
{
    return cblas_sasum((int)scatter->size, scatter->within, (int)scatter->size + 1) /
           (float)scatter->size;
}

bool scatter_discriminate(const Scatter *scatter, float ridge, double emphasis, size_t count,
                          float *directions, Error *error)
{
    const Eigenproblem problem = {scatter->size, scatter->between, scatter->within, ridge};
    float ratios[EIGEN_MAX_SIZE];
    if (!eigen_solve(problem, count, ratios, directions, error))
        return false;
    for (size_t k = 0; k < count; k++) {
        const double ratio = MAX(ratios[k], LEAST_RATIO);
        cblas_sscal((int)scatter->size, (float)pow(ratio / (1 + ratio), emphasis),
                    directions + k * scatter->size, 1);
    }
    return true;
}
