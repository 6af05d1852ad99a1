#include "models/train/supervector/projections.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"

static const double EMPHASIS = 0.35;
static const float RIDGE = 0.02F;
static const float LEAST_LEVEL = 0.1F; /* the variance of rounding to bytes */

/* Few speakers say little about any one Gaussian, so its covariance between speakers is blended
 * with the mean of all Gaussians'. */
static const float LEAST_POOLED_SHARE = 0.28F;
static const float POOLED_SPEAKERS = 50;

typedef struct {
    const Pieces *pieces;
    Embedder *embedder;
    Scatter *scatters;
    float *pooled; /* for a level of one */
    float mean_level;
} Job;

static bool measure_gaussian(void *context, size_t g, size_t worker, Error *error)
{
    (void)worker;
    const Job *job = context;
    const size_t stride = job->embedder->stride;
    const size_t count = classes_rows(job->pieces->speakers);
    float *rows = memory_new(count, stride * sizeof *rows, error);
    if (!rows)
        return false;
    for (size_t p = 0; p < count; p++) {
        const int8_t *offset = job->pieces->offsets[p] + g * stride;
        for (size_t d = 0; d < stride; d++)
            rows[p * stride + d] = offset[d];
    }
    const bool done =
        scatter_measure(&job->scatters[g], rows, stride, job->pieces->speakers, error);
    free(rows);
    return done;
}

static float level_of(const Scatter *scatter)
{
    return scatter_level(scatter) + LEAST_LEVEL;
}

static void pool(Job *job)
{
    const Embedder *embedder = job->embedder;
    const float share = 1 / (float)embedder->gaussians;
    for (size_t g = 0; g < embedder->gaussians; g++) {
        const float level = level_of(&job->scatters[g]);
        job->mean_level += share * level;
        for (size_t i = 0; i < embedder->stride * embedder->stride; i++)
            job->pooled[i] += share * job->scatters[g].between[i] / level;
    }
}

static void store_projection(Embedder *embedder, size_t g, const float *directions,
                             const float *mean)
{
    float origin[FEATURES_MAX] = {0};
    for (size_t d = 0, row = g * embedder->stride; d < embedder->stride; d++, row++) {
        float column[FEATURES_MAX] = {0};
        for (size_t k = 0; k < embedder->kept; k++)
            column[k] = directions[k * embedder->stride + d];
        byte_matrix_set(embedder->kernels, &embedder->projections, row, column);
        byte_matrix_add(embedder->kernels, &embedder->projections, row, -mean[d], origin);
    }
    memcpy(embedder->origin + g * embedder->kept, origin, embedder->kept * sizeof *origin);
}

static bool fit_gaussian(void *context, size_t g, size_t worker, Error *error)
{
    (void)worker;
    const Job *job = context;
    const Classes speakers = job->pieces->speakers;
    const Scatter *scatter = &job->scatters[g];
    const float level = level_of(scatter);
    const float pooled_share = LEAST_POOLED_SHARE + (1 - LEAST_POOLED_SHARE) * POOLED_SPEAKERS /
                                                        (POOLED_SPEAKERS + (float)speakers.count);
    for (size_t i = 0; i < scatter->size * scatter->size; i++)
        scatter->between[i] += pooled_share * (level * job->pooled[i] - scatter->between[i]);

    const float ridge = (RIDGE + (float)scatter->size / (float)classes_rows(speakers)) *
                        (level + job->mean_level) / 2;
    float directions[FEATURES_MAX * FEATURES_MAX];
    if (!scatter_discriminate(scatter, ridge, EMPHASIS, job->embedder->kept, directions, error))
        return false;
    store_projection(job->embedder, g, directions, scatter->mean);
    return true;
}

bool projections_fit(const Pieces *pieces, size_t threads, Embedder *embedder, Error *error)
{
    const size_t gaussians = embedder->gaussians;
    Job job = {.pieces = pieces, .embedder = embedder};
    bool done =
        (job.scatters = memory_new(gaussians, sizeof *job.scatters, error)) &&
        (job.pooled = memory_new(embedder->stride, embedder->stride * sizeof(float), error)) &&
        parallel_for(threads, gaussians, measure_gaussian, &job, error);
    if (done)
        pool(&job);
    done = done && parallel_for(threads, gaussians, fit_gaussian, &job, error);
    for (size_t g = 0; job.scatters && g < gaussians; g++)
        scatter_destroy(&job.scatters[g]);
    free(job.scatters);
    free(job.pooled);
    return done;
}
