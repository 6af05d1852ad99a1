#include "models/train/supervector/members.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "models/train/data/speaker_audio.h"
#include "models/train/line/line.h"
#include "models/train/supervector/cutting.h"

enum {
    MEMBERS_PER_SHIFTED = 5,
    SHIFTED_PIECES = 6
};
static const double LEAST_SHIFT = 1.15;
static const double MOST_SHIFT = 1.9;

typedef struct {
    const Training *training;
    Background background;
    const Embedder *embedder;
    const ByteMatrix *means;
    EmbeddedCohort *cohort;
} Job;

static bool gather_shifted(const Training *training, size_t place, FrameStats *stats,
                           double *seconds, Error *error)
{
    Rng rng = training_rng(training, DRAW_COHORT, place);
    const double shift = exp(rng_uniform(&rng, log(LEAST_SHIFT), log(MOST_SHIFT)));
    Audio audio = {0};
    Audio shifted = {0};
    bool done = speaker_audio(training->corpus, training_speaker(training, place), SESSIONS_ALL,
                              &audio, error) &&
                line_change_speed(audio, place % 2 ? shift : 1 / shift, &shifted, error);
    for (size_t piece = 0; done && piece < SHIFTED_PIECES; piece++)
        done = cutting_gather_piece(training, shifted, piece, &rng, stats, seconds, error);
    free(audio.samples);
    free(shifted.samples);
    return done;
}

/* One in which the gate hears no speech stays at zero, and so near to nobody. */
static bool embed_shifted(const Job *job, size_t place, float *embedding, Error *error)
{
    FrameStats *stats = frame_stats_new(job->background, error);
    double seconds = 0;
    const bool done = stats && gather_shifted(job->training, place, stats, &seconds, error);
    if (done && seconds > 0)
        embedder_embed(job->embedder, stats, embedding, NULL);
    frame_stats_free(stats);
    return done;
}

static bool embed_member(void *context, size_t member, size_t worker, Error *error)
{
    (void)worker;
    const Job *job = context;
    float embedding[SUPERVECTOR_MAX_VALUES] = {0};
    if (member < job->cohort->natural) {
        byte_matrix_add(job->embedder->kernels, job->means, member, 1, embedding);
        embedder_finish(job->embedder, embedding);
    } else if (!embed_shifted(job, member - job->cohort->natural, embedding, error)) {
        return false;
    }
    embedded_cohort_set(job->embedder->kernels, job->cohort, member, embedding);
    return true;
}

bool members_embed(const Training *training, Background background, const Embedder *embedder,
                   const ByteMatrix *means, EmbeddedCohort *cohort, Error *error)
{
    const size_t members =
        MIN(training->recipe->scorer.cohort, means->rows + means->rows / (MEMBERS_PER_SHIFTED - 1));
    Job job = {training, background, embedder, means, cohort};
    if (!embedded_cohort_init(cohort, members, embedder->length, embedder->sketch_length, error))
        return false;
    cohort->natural -= members / MEMBERS_PER_SHIFTED;
    return parallel_for(training->threads, members, embed_member, &job, error);
}
