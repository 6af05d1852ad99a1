#include "models/train/ubm/growth.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/console/progress.h"
#include "models/train/ubm/em.h"

enum {
    STAGE_ITERATIONS = 6,
    STAGE_FRAMES_PER_GAUSSIAN = 256,
    LEAST_FRAMES_PER_GAUSSIAN = 4
};
static const double FLAT_GAIN = 0.003; /* in a frame's mean log likelihood */
static const double PRIOR_FRAMES = 0.1;

static bool refit(Gmm *gmm, FrameSet frames, GrowthSettings settings, size_t iterations,
                  Progress *progress, Error *error)
{
    const EmSettings em = {settings.variance_floor, PRIOR_FRAMES, SIZE_MAX, settings.threads};
    double previous = -INFINITY;
    for (size_t i = 0; i < iterations; i++) {
        double log_likelihood = 0;
        Ubm *ubm = ubm_new(gmm, NULL, error);
        const bool done = ubm && em_iterate(ubm, frames, em, gmm, &log_likelihood, error);
        ubm_free(ubm);
        if (!done)
            return false;
        progress_advance(progress, 1);
        /* Just after a split the halves have yet to part, and gains are small for that reason. */
        if (i >= STAGE_ITERATIONS && log_likelihood - previous < FLAT_GAIN)
            break;
        previous = log_likelihood;
    }
    return true;
}

static void split_heaviest(Gmm *gmm, size_t child, Rng *rng)
{
    const size_t size = gmm->dimensions;
    size_t parent = 0;
    for (size_t g = 1; g < child; g++)
        if (gmm->weights[g] > gmm->weights[parent])
            parent = g;
    gmm->weights[child] = gmm->weights[parent] /= 2;
    for (size_t d = 0; d < size; d++) {
        const float variance = gmm->variances[child * size + d] = gmm->variances[parent * size + d];
        const float step = (float)(rng_normal(rng) * sqrt(variance / (double)(size + 3)));
        gmm->means[child * size + d] = gmm->means[parent * size + d] + step;
        gmm->means[parent * size + d] -= step;
    }
}

/* Frees `gmm`, whatever happens. */
static Gmm *enlarge(Gmm *gmm, size_t gaussians, Rng *rng, Error *error)
{
    Gmm *larger = gmm_new(gaussians, gmm->dimensions, error);
    if (larger) {
        memcpy(larger->weights, gmm->weights, gmm->gaussians * sizeof(float));
        memcpy(larger->means, gmm->means, gmm->gaussians * gmm->dimensions * sizeof(float));
        memcpy(larger->variances, gmm->variances, gmm->gaussians * gmm->dimensions * sizeof(float));
        for (size_t child = gmm->gaussians; child < gaussians; child++)
            split_heaviest(larger, child, rng);
    }
    free(gmm);
    return larger;
}

static Gmm *grow_by_stages(FrameSet frames, GrowthSettings settings, Rng *rng, Error *error)
{
    Gmm *gmm = gmm_new(1, settings.dimensions, error);
    for (size_t d = 0; gmm && d < settings.dimensions; d++)
        gmm->variances[d] = gmm->weights[0] = 1;
    while (gmm) {
        FrameSet sample = frames;
        sample.count = MIN(frames.count, MAX(gmm->gaussians, 32) * STAGE_FRAMES_PER_GAUSSIAN);
        if (!refit(gmm, sample, settings, STAGE_ITERATIONS, NULL, error))
            break;
        if (gmm->gaussians == settings.gaussians)
            return gmm;
        gmm = enlarge(gmm, MIN(2 * gmm->gaussians, settings.gaussians), rng, error);
    }
    free(gmm);
    return NULL;
}

Gmm *gmm_grow(FrameSet frames, GrowthSettings settings, Rng *rng, Error *error)
{
    if (frames.count < LEAST_FRAMES_PER_GAUSSIAN * settings.gaussians) {
        error_format(error, "%zu frames of speech are too few for %zu Gaussians, which need %zu",
                     frames.count, settings.gaussians,
                     LEAST_FRAMES_PER_GAUSSIAN * settings.gaussians);
        return NULL;
    }
    Progress progress;
    progress_start(&progress, "Fitting the UBM", settings.iterations);
    Gmm *gmm = grow_by_stages(frames, settings, rng, error);
    if (gmm && !refit(gmm, frames, settings, settings.iterations, &progress, error)) {
        free(gmm);
        gmm = NULL;
    }
    progress_finish(&progress);
    return gmm;
}
