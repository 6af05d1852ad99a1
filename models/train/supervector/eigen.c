#include "models/train/supervector/eigen.h"

#include <lapacke.h>

#include "common/base/memory.h"

bool eigen_solve(Eigenproblem problem, size_t count, float *values, float *vectors, Error *error)
{
    const size_t size = problem.size;
    double *matrix = memory_new(2 * size + 1, size * sizeof *matrix, error);
    if (!matrix)
        return false;
    double *metric = matrix + size * size;
    double *ascending = metric + size * size;
    for (size_t i = 0; i < size * size; i++) {
        matrix[i] = problem.matrix[i];
        metric[i] = (problem.metric ? problem.metric[i] : 0) + (i % (size + 1) ? 0 : problem.ridge);
    }
    /* Read by columns, the upper triangle is the lower one, and each vector comes out as a row. */
    const int n = (int)size;
    const int status =
        LAPACKE_dsygv(LAPACK_COL_MAJOR, 1, 'V', 'L', n, matrix, n, metric, n, ascending);
    for (size_t k = 0; k < count; k++) {
        values[k] = (float)ascending[size - 1 - k];
        for (size_t d = 0; d < size; d++)
            vectors[k * size + d] = (float)matrix[(size - 1 - k) * size + d];
    }
    free(matrix);
    return status == 0 || error_set(error, "the training speech varies too little to learn from");
}
