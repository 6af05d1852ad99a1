#include "models/train/supervector/trainer.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/train/supervector/directions.h"
#include "models/train/supervector/members.h"
#include "models/train/supervector/projections.h"
#include "models/train/supervector/views.h"

static const double LEAST_DEVIATION = 0.01;

typedef struct {
    const Training *training;
    Background background;
    Embedder embedder;
    Pieces pieces;
    Supervectors supervectors;
    EmbeddedCohort cohort;
} Job;

static void fit_gains(FrameSet frames, float *gains)
{
    double deviations[FEATURES_MAX];
    views_deviations(frames, deviations);
    for (size_t d = 0; d < frames.stride; d++)
        gains[d] = (float)(PIECE_STEPS / MAX(deviations[d], LEAST_DEVIATION));
}

static void fit_centres(FrameSet frames, const Background *background, size_t ubm,
                        Embedder *embedder)
{
    Totals totals = {0};
    background_add(background, ubm, frames.rows, frames.count, &totals);
    const size_t values = embedder->ubm_gaussians * embedder->stride;
    for (size_t i = 0; i < values; i++)
        embedder->centres[ubm * values + i] =
            totals.sums[i] / (totals.counts[i / embedder->stride] + 1e-3F);
}

static void project_piece(const Embedder *embedder, const int8_t *offsets, float *supervector)
{
    memset(supervector, 0, embedder->length * sizeof *supervector);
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

static bool make_cohort(Job *job, Error *error)
{
    return members_embed(job->training, job->background, &job->embedder, &job->supervectors.means,
                         &job->cohort, error);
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
    job->background = (Background){training->plan,
                                   training->normaliser,
                                   ubms,
                                   ubm_count,
                                   ubm_count > 1 ? embedder->views : NULL,
                                   search};
    for (size_t u = 0; u < ubm_count; u++) {
        if (job->background.views)
            views_fit(training->plan, training->frames, (Treatment)u, &embedder->views[u]);
        fit_gains(training->frames[u], embedder->feature_gains[u]);
        fit_centres(training->frames[u], &job->background, u, embedder);
    }
    return pieces_collect(training, job->background, embedder, &job->pieces, error);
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
        write_u32(section, job.cohort.sketches.rows);
        embedded_cohort_write(&job.cohort, section);
    }
    embedded_cohort_destroy(&job.cohort);
    byte_matrix_destroy(&job.supervectors.means);
    byte_matrix_destroy(&job.supervectors.residuals);
    pieces_destroy(&job.pieces);
    embedder_destroy(&job.embedder);
    return done;
}
