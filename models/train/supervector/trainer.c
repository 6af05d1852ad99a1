#include "models/train/supervector/trainer.h"

#include <math.h>

#include "models/base/memory.h"
#include "models/base/parallel.h"
#include "models/console/progress.h"
#include "models/train/supervector/bands.h"
#include "models/train/supervector/directions.h"
#include "models/train/supervector/projections.h"

static const double LEAST_DEVIATION = 0.01;

typedef struct {
    const Training *training;
    Embedder embedder;
    Pieces pieces;
    Supervectors supervectors;
    ByteMatrix cohort;
} Job;

static void fit_gains(FrameSet frames, Embedder *embedder)
{
    double means[FEATURES_MAX] = {0};
    double squares[FEATURES_MAX] = {0};
    for (size_t f = 0; f < frames.count; f++) {
        for (size_t d = 0; d < frames.stride; d++) {
            const double value = frames.rows[f * frames.stride + d];
            means[d] += value / (double)frames.count;
            squares[d] += value * value / (double)frames.count;
        }
    }
    for (size_t d = 0; d < frames.stride; d++) {
        const double deviation = sqrt(MAX(squares[d] - means[d] * means[d], 0));
        embedder->feature_gains[d] = (float)(PIECE_STEPS / MAX(deviation, LEAST_DEVIATION));
    }
}

static bool fit_centres(FrameSet frames, Background background, Embedder *embedder, Error *error)
{
    Gathering gathering;
    const bool ready = gathering_init(&gathering, background, error);
    if (ready)
        gathering_add(&gathering, frames.rows, frames.count);
    for (size_t g = 0; ready && g < embedder->gaussians; g++) {
        float count = 0;
        const float *sums = gathering_sums(&gathering, g, &count);
        for (size_t d = 0; d < embedder->stride; d++)
            embedder->centres[g * embedder->stride + d] = sums[d] / (count + 1e-3F);
    }
    gathering_destroy(&gathering);
    return ready;
}

static void project_piece(const Embedder *embedder, const int8_t *offsets, float *supervector)
{
    for (size_t g = 0; g < embedder->gaussians; g++, offsets += embedder->stride) {
        float offset[FEATURES_MAX];
        for (size_t d = 0; d < embedder->stride; d++)
            offset[d] = offsets[d];
        embedder_project(embedder, g, offset, supervector);
    }
    vector_set_norm(embedder->kernels, supervector, embedder->length, 1);
}

static bool project_speaker(void *context, size_t speaker, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    const Embedder *embedder = &job->embedder;
    Supervectors *out = &job->supervectors;
    const size_t first = out->speakers.starts[speaker];
    const size_t count = out->speakers.starts[speaker + 1] - first;
    float *mean = memory_new(2, embedder->length * sizeof *mean, error);
    if (!mean)
        return false;
    float *vector = mean + embedder->length;
    for (size_t p = first; p < first + count; p++) {
        project_piece(embedder, job->pieces.offsets[p], vector);
        if (p == first)
            byte_matrix_set(embedder->kernels, &out->residuals,
                            classes_rows(out->speakers) + speaker, vector);
        for (size_t i = 0; i < embedder->length; i++)
            mean[i] += vector[i] / (float)count;
    }
    byte_matrix_set(embedder->kernels, &out->means, speaker, mean);
    for (size_t p = first; p < first + count; p++) {
        project_piece(embedder, job->pieces.offsets[p], vector);
        byte_matrix_add(embedder->kernels, &out->means, speaker, -1, vector);
        byte_matrix_set(embedder->kernels, &out->residuals, p, vector);
    }
    free(mean);
    return true;
}

static bool make_supervectors(Job *job, Error *error)
{
    const Classes speakers = job->supervectors.speakers = job->pieces.speakers;
    const size_t length = job->embedder.length;
    return byte_matrix_init(&job->supervectors.means, speakers.count, length, error) &&
           byte_matrix_init(&job->supervectors.residuals, classes_rows(speakers) + speakers.count,
                            length, error) &&
           parallel_for(job->training->threads, speakers.count, project_speaker, job, error);
}

static bool embed_member(void *context, size_t member, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    float *vector = memory_new(job->cohort.width, sizeof *vector, error);
    if (!vector)
        return false;
    byte_matrix_add(job->embedder.kernels, &job->supervectors.means, member, 1, vector);
    embedder_finish(&job->embedder, vector);
    byte_matrix_set(job->embedder.kernels, &job->cohort, member, vector);
    free(vector);
    return true;
}

/* Speakers are in random order, so the first are a fair sample. */
static bool make_cohort(Job *job, Error *error)
{
    const size_t members = MIN(job->training->recipe->scorer.cohort, job->pieces.speakers.count);
    return byte_matrix_init(&job->cohort, members, embedding_length(&job->embedder), error) &&
           parallel_for(job->training->threads, members, embed_member, job, error);
}

static bool fit_projections(Job *job, Error *error)
{
    return projections_fit(&job->pieces, job->training->threads, &job->embedder, error);
}

static bool fit_nuisance(Job *job, Error *error)
{
    Rng rng = training_rng(job->training, DRAW_DIRECTIONS, 0);
    return directions_fit_nuisance(job->training, &job->supervectors, &rng, &job->embedder, error);
}

static bool fit_voice(Job *job, Error *error)
{
    Rng rng = training_rng(job->training, DRAW_DIRECTIONS, 1);
    return directions_fit_voice(job->training, &job->supervectors, &rng, &job->embedder, error);
}

static bool learn_from_pieces(Job *job, Error *error)
{
    static bool (*const STEPS[])(Job *, Error *) = {fit_projections, make_supervectors,
                                                    fit_nuisance, fit_voice, make_cohort};
    Progress progress;
    bool done = true;
    progress_start(&progress, "Learning voices and lines", COUNT_OF(STEPS));
    for (size_t step = 0; done && step < COUNT_OF(STEPS); step++) {
        done = STEPS[step](job, error);
        progress_advance(&progress, 1);
    }
    progress_finish(&progress);
    return done;
}

static bool collect_pieces(Job *job, Ubm *const *ubms, size_t ubm_count, Error *error)
{
    const Training *training = job->training;
    Embedder *embedder = &job->embedder;
    /* A scorer learnt under a window comes to rely on what that window misses, and does worse with
     * a wider one. Learnt exhaustively, it serves any width. */
    SearchSettings search = recipe_search(training->recipe);
    search.width = SIZE_MAX;
    const Background background = {training->plan, ubms, ubm_count,
                                   ubm_count > 1 ? embedder->views : NULL, search};
    for (size_t u = 0; background.views && u < ubm_count; u++)
        bands_view(training->plan, u, &embedder->views[u]);
    fit_gains(training->frames, embedder);
    return fit_centres(training->frames, background, embedder, error) &&
           pieces_collect(training, background, embedder, &job->pieces, error);
}

bool supervector_train(const Training *training, Ubm *const *ubms, size_t ubm_count,
                       Writer *section, Error *error)
{
    Job job = {.training = training};
    const bool done = embedder_init(&job.embedder, training->recipe, training->plan, error) &&
                      collect_pieces(&job, ubms, ubm_count, error) &&
                      learn_from_pieces(&job, error);
    if (done) {
        embedder_write(&job.embedder, training->plan, section);
        write_u32(section, job.cohort.rows);
        byte_matrix_write(&job.cohort, section);
    }
    byte_matrix_destroy(&job.cohort);
    byte_matrix_destroy(&job.supervectors.means);
    byte_matrix_destroy(&job.supervectors.residuals);
    pieces_destroy(&job.pieces);
    embedder_destroy(&job.embedder);
    return done;
}
