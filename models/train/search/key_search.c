#include "models/train/search/key_search.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/train/search/correlation.h"
#include "models/train/search/coverage.h"
#include "models/train/ubm/discriminant.h"

_Static_assert((int)SWARM_MAX_DIMENSIONS >= (int)GMM_MAX_DIMENSIONS, "a particle holds a key");

/* A key's scale does not change its order, so any will do. */
static void scale_to(double *weights, size_t count, double largest)
{
    double most = 1e-30;
    for (size_t d = 0; d < count; d++)
        most = fmax(most, fabs(weights[d]));
    for (size_t d = 0; d < count; d++)
        weights[d] *= largest / most;
}

static bool fly_for_correlation(const Gmm *gmm, FrameSet frames, SwarmSettings swarm,
                                SwarmResult *result, Error *error)
{
    Correlation *correlation = correlation_new(frames, gmm->dimensions, error);
    const SwarmProblem problem = {gmm->dimensions, correlation_fitness, correlation, NULL};
    const bool flown = correlation && swarm_maximise(&problem, swarm, result, error);
    free(correlation);
    return flown;
}

/* One particle starts at the leading discriminant key, so the result is never worse than that. */
static bool fly_for_coverage(const Gmm *gmm, FrameSet frames, size_t width, SwarmSettings swarm,
                             SwarmResult *result, Error *error)
{
    SortKeys discriminant;
    if (!discriminant_keys(gmm, frames, 1, &discriminant, error))
        return false;
    double hint[SWARM_MAX_DIMENSIONS];
    for (size_t d = 0; d < gmm->dimensions; d++)
        hint[d] = discriminant.weights[0][d];
    scale_to(hint, gmm->dimensions, swarm.range);
    Coverage *coverage = coverage_new(gmm, frames, width, swarm.threads, error);
    const SwarmProblem problem = {gmm->dimensions, coverage_fitness, coverage, hint};
    const bool flown = coverage && swarm_maximise(&problem, swarm, result, error);
    coverage_free(coverage);
    return flown;
}

bool key_search(const Gmm *gmm, FrameSet frames, KeySearchSettings settings, SortKeys *keys,
                Error *error)
{
    const SwarmSettings swarm = swarm_paper_settings(settings.seed, settings.threads);
    SwarmResult result;
    if (!(settings.fitness == FITNESS_CORRELATION
              ? fly_for_correlation(gmm, frames, swarm, &result, error)
              : fly_for_coverage(gmm, frames, settings.width, swarm, &result, error)))
        return false;
    scale_to(result.position, gmm->dimensions, 1);
    *keys = (SortKeys){.count = 1};
    for (size_t d = 0; d < gmm->dimensions; d++)
        keys->weights[0][d] = (float)result.position[d];
    return true;
}
