#include "models/train/supervector/directions.h"

#include <cblas.h>
#include <math.h>

#include "common/base/memory.h"
#include "models/train/supervector/subspace.h"

enum {
    ROWS_PER_DIRECTION = 4,
    MANY_SPEAKERS = 1000
};
static const double VOICE_EMPHASIS = 0.5;
static const float VOICE_RIDGE = 0.01F;

static size_t supported(size_t wanted, size_t rows)
{
    return MIN(wanted, howmany(rows, ROWS_PER_DIRECTION));
}

/* A speaker who was recorded once cannot be told from the room, microphone and mood of that day,
 * and no line imitates those. So a share of how the recordings differ from each other counts as
 * nuisance too; less with few speakers, whose differences are mostly their voices. */
static void weigh_recordings(Supervectors *supervectors, double share)
{
    const size_t pieces = classes_rows(supervectors->speakers);
    const size_t speakers = supervectors->speakers.count;
    const double weight = sqrt(share * (double)pieces / (double)MAX(speakers, MANY_SPEAKERS));
    for (size_t s = 0; s < speakers; s++)
        supervectors->residuals.scales[pieces + s] *= (float)weight;
}

/* Along each direction, a supervector keeps the last one's energy over that direction's own. */
bool directions_fit_nuisance(const Training *training, Supervectors *supervectors, Rng *rng,
                             Embedder *embedder, Error *error)
{
    const size_t count = supported(embedder->nuisance.rows, classes_rows(supervectors->speakers) -
                                                                supervectors->speakers.count);
    weigh_recordings(supervectors, training->recipe->supervector.session_share);
    Subspace subspace;
    const bool found =
        subspace_find(&supervectors->residuals, count, rng, training->threads, &subspace, error);
    const float last = found ? MAX(subspace.energies[count - 1], 0) : 0;
    for (size_t k = 0; found && k < count && subspace.energies[k] > last; k++) {
        nibble_matrix_set(&embedder->nuisance, k, subspace.directions + k * subspace.width);
        embedder->nuisance.scales[k] *= sqrtf(1 - last / subspace.energies[k]);
    }
    free(subspace.directions);
    return found;
}

static bool measure_scatter(const Subspace *subspace, const Supervectors *supervectors,
                            size_t threads, Scatter *scatter, Error *error)
{
    const Classes speakers = supervectors->speakers;
    const size_t size = subspace->count;
    float *pieces = memory_new(supervectors->residuals.rows, size * sizeof(float), error);
    if (!pieces)
        return false;
    float *means = pieces + classes_rows(speakers) * size; /* in place of the whole pieces */
    bool done = subspace_project(subspace, &supervectors->residuals, threads, pieces, error) &&
                subspace_project(subspace, &supervectors->means, threads, means, error);
    for (size_t s = 0; done && s < speakers.count; s++)
        for (size_t p = speakers.starts[s]; p < speakers.starts[s + 1]; p++)
            cblas_saxpy((int)size, 1, means + s * size, 1, pieces + p * size, 1);
    done = done && scatter_measure(scatter, pieces, size, speakers, error);
    free(pieces);
    return done;
}

/* Discriminant analysis within the principal subspace of the speakers' means. */
bool directions_fit_voice(const Training *training, const Supervectors *supervectors, Rng *rng,
                          Embedder *embedder, Error *error)
{
    const size_t wanted = training->recipe->supervector.voice_directions;
    const size_t count = supported(wanted, supervectors->means.rows);
    Subspace subspace;
    Scatter scatter = {0};
    float *weights = NULL;
    const bool done =
        subspace_find(&supervectors->means, count, rng, training->threads, &subspace, error) &&
        measure_scatter(&subspace, supervectors, training->threads, &scatter, error) &&
        (weights = memory_new(count, count * sizeof *weights, error)) &&
        scatter_discriminate(&scatter, VOICE_RIDGE * scatter_level(&scatter) + 1e-9F,
                             VOICE_EMPHASIS, count, weights, error) &&
        subspace_mix(&subspace, weights, count, error);
    for (size_t k = 0; done && k < count; k++)
        nibble_matrix_set(&embedder->voice, k, subspace.directions + k * subspace.width);
    embedder->sketch_share =
        (float)(training->recipe->supervector.sketch_share * (double)count / (double)wanted);
    free(weights);
    scatter_destroy(&scatter);
    free(subspace.directions);
    return done;
}
