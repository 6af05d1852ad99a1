#include "models/train/ubm/discriminant.h"

#include <lapacke.h>

#include "common/base/memory.h"
#include "models/evidence/gmm/search.h"

enum {
    SAMPLE_FRAMES = 65536
};

/* Adds to the upper triangle of `scatter`. */
static void add_scatter(double *scatter, const float *a, const float *b, size_t size, double weight)
{
    for (size_t i = 0; i < size; i++)
        for (size_t j = i; j < size; j++)
            scatter[i * size + j] += weight * (a[i] - b[i]) * (a[j] - b[j]);
}

static void scatter_of_means(const Gmm *gmm, double *between)
{
    const size_t size = gmm->dimensions;
    float centre[GMM_MAX_DIMENSIONS] = {0};
    for (size_t i = 0; i < gmm->gaussians * size; i++)
        centre[i % size] += gmm->weights[i / size] * gmm->means[i];
    for (size_t g = 0; g < gmm->gaussians; g++)
        add_scatter(between, gmm->means + g * size, centre, size, gmm->weights[g]);
}

static void scatter_of_frames(const Ubm *ubm, FrameSet frames, double *within)
{
    const size_t size = ubm->gmm->dimensions;
    const size_t count = MIN(frames.count, SAMPLE_FRAMES);
    Selection selection;
    for (size_t f = 0; f < count; f++) {
        const float *row = frames.rows + f * frames.stride;
        if (f % LANES == 0)
            search_frames(ubm, (SearchSettings){.width = SIZE_MAX, .top = 1}, row,
                          MIN(LANES, count - f), frames.stride, &selection);
        const size_t best = (size_t)selection.gaussians[0].lane[f % LANES];
        add_scatter(within, row, ubm->gmm->means + best * size, size, 1 / (double)count);
    }
    for (size_t d = 0; d < size; d++)
        within[d * size + d] = within[d * size + d] * 1.001 + 1e-8;
}

/* The keys solve between k = e within k, for the largest e. */
static bool solve(double *between, double *within, size_t size, SortKeys *keys, Error *error)
{
    double values[GMM_MAX_DIMENSIONS];
    const int n = (int)size;
    if (LAPACKE_dsygv(LAPACK_ROW_MAJOR, 1, 'V', 'U', n, between, n, within, n, values) != 0)
        return error_set(error, "the features are too alike to find sort keys");
    for (size_t k = 0; k < keys->count; k++)
        for (size_t d = 0; d < size; d++)
            keys->weights[k][d] = (float)between[d * size + size - 1 - k];
    return true;
}

bool discriminant_keys(const Gmm *gmm, FrameSet frames, size_t count, SortKeys *keys, Error *error)
{
    const size_t size = gmm->dimensions;
    *keys = (SortKeys){.count = MIN(count, size)};
    double *between = memory_new(2 * size * size, sizeof *between, error);
    Ubm *ubm = between ? ubm_new(gmm, NULL, error) : NULL;
    bool solved = false;
    if (ubm) {
        scatter_of_means(gmm, between);
        scatter_of_frames(ubm, frames, between + size * size);
        solved = solve(between, between + size * size, size, keys, error);
    }
    ubm_free(ubm);
    free(between);
    return solved;
}
