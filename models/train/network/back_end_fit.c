/* Each caller's first 12 s of speech are embedded in several passes, over different lines. With L
 * the covariance among a caller's passes and C that among the segments of one pass, both scaled to
 * a mean variance of 1, the whitening is
 *
 *     (max(L - C / 2, 0) + ridge) ^ -1/2
 *
 * Part of L is only the network's own unsteadiness. That lies in the directions of C, in which
 * voices differ too, so taking it out spares them. */
#include "models/train/network/back_end_fit.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/speech/features/front_end.h"
#include "models/train/data/speaker_audio.h"
#include "models/train/line/line.h"
#include "models/train/supervector/eigen.h"
#include "models/train/supervector/scatter.h"

enum {
    SEGMENTS = 4, /* of a pass, at most */
    HEARD_SAMPLES = 40 * AUDIO_RATE_HZ,
    PASSES_WANTED = 3000, /* in all, so few callers get more each */
    PASSES_LEAST = 3,
    PASSES_MAX = 6,
    PASSES_PER_HARSH_LINE = 8
};
static const float CONTENT_SHARE = 0.5F;
static const float RIDGE = 0.3F;

typedef struct {
    Embedding segments[SEGMENTS];
    size_t count;
} Pass;

typedef struct {
    const Fitting *fitting;
    const Network *network;
    size_t pass_count; /* of each caller */
    Pass *passes;      /* [caller][pass] */
    size_t callers;    /* of whom every pass has a segment */
    Progress progress;
} Job;

bool fitted_speech(const Fitting *fitting, size_t caller, size_t pass, float **mel, size_t *frames,
                   Error *error)
{
    const Speaker *speaker = fitting->fitted.speakers[caller];
    const size_t sessions = speaker_sessions(fitting->corpus, speaker);
    Rng rng = rng_new(caller, pass);
    Audio audio;
    if (!speaker_audio(fitting->corpus, speaker, (Sessions){sessions, pass % sessions}, &audio,
                       error))
        return false;
    const size_t count = MIN(audio.count, HEARD_SAMPLES);
    const bool harsh = rng_below(&rng, PASSES_PER_HARSH_LINE) == 0;
    const bool done =
        (pass == 0 || (harsh ? line_simulate_harsh : line_simulate)(fitting->noise, &rng,
                                                                    audio.samples, count, error)) &&
        front_end_run_mel(fitting->base->plan, audio.samples, count, mel, frames, error);
    free(audio.samples);
    return done;
}

static bool embed_pass(void *context, size_t item, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    Pass *pass = &job->passes[item];
    float *mel = NULL;
    size_t frames = 0;
    bool done = fitted_speech(job->fitting, item / job->pass_count, item % job->pass_count, &mel,
                              &frames, error);
    for (; done && pass->count < MIN(frames / SEGMENT_FRAMES, SEGMENTS); pass->count++)
        done = network_embed(job->network, mel + pass->count * SEGMENT_FRAMES * MEL_STRIDE,
                             SEGMENT_FRAMES, &pass->segments[pass->count], error);
    free(mel);
    progress_advance(&job->progress, 1);
    return done;
}

static bool keep_heard_callers(Job *job, Error *error)
{
    for (size_t caller = 0; caller < job->fitting->fitted.count; caller++) {
        const Pass *passes = job->passes + caller * job->pass_count;
        bool heard = true;
        for (size_t p = 0; p < job->pass_count; p++)
            heard &= passes[p].count > 0;
        if (heard)
            memmove(job->passes + job->callers++ * job->pass_count, passes,
                    job->pass_count * sizeof *passes);
    }
    return job->callers >= BACK_END_COHORT_LEAST ||
           error_set(
               error,
               "%zu of the %zu recordings for the back end have 3 s of speech, and it needs %d",
               job->callers, job->fitting->fitted.count, BACK_END_COHORT_LEAST);
}

static Embedding mean_of(const Pass *passes, size_t count)
{
    Embedding mean = {0};
    for (const Pass *pass = passes; pass < passes + count; pass++)
        for (size_t s = 0; s < pass->count; s++)
            embedding_add(&mean, 1 / (float)(count * pass->count), &pass->segments[s]);
    return mean;
}

/* The scatter of the segments in each pass, or else of the passes of each caller. */
static bool measure(const Job *job, bool segments, size_t size, Scatter *scatter, Error *error)
{
    const size_t passes = job->callers * job->pass_count;
    Classes classes = {0, memory_new(passes + 1, sizeof(size_t), error)};
    float *rows = classes.starts ? memory_new(passes * SEGMENTS, size * sizeof *rows, error) : NULL;
    for (size_t p = 0, count = 0; rows && p < passes; p++) {
        const Pass *pass = &job->passes[p];
        const Embedding mean = mean_of(pass, 1);
        for (size_t s = 0; s < (segments ? pass->count : 1); s++)
            memcpy(rows + count++ * size, segments ? &pass->segments[s] : &mean,
                   size * sizeof *rows);
        if (segments || (p + 1) % job->pass_count == 0)
            classes.starts[++classes.count] = count;
    }
    const bool done = rows &&
                      (classes_rows(classes) > classes.count ||
                       error_set(error, "no recording has 6 s of speech")) &&
                      scatter_measure(scatter, rows, size, classes, error) &&
                      (scatter_level(scatter) > 0 ||
                       error_set(error, "the network gives one output for all speech"));
    free(rows);
    free(classes.starts);
    return done;
}

static bool fit_whitening(const Job *job, BackEnd *back_end, Error *error)
{
    const size_t size = network_dimensions(job->network);
    Scatter lines = {0};
    Scatter content = {0};
    float variances[EMBEDDING_MAX];
    bool done =
        measure(job, false, size, &lines, error) && measure(job, true, size, &content, error);
    const float line_level = done ? scatter_level(&lines) : 0;
    const float content_level = done ? scatter_level(&content) : 0;
    float *matrix = lines.within;
    for (size_t i = 0; done && i < size * size; i++)
        matrix[i] = matrix[i] / line_level - CONTENT_SHARE * content.within[i] / content_level;
    done =
        done && eigen_solve((Eigenproblem){size, matrix, NULL, 1}, size, variances, matrix, error);
    for (size_t k = 0; done && k < size; k++)
        for (size_t i = 0; i < size; i++)
            back_end->whitening[i * back_end->length + k] =
                matrix[k * size + i] / sqrtf(MAX(variances[k], 0) + RIDGE);
    scatter_destroy(&lines);
    scatter_destroy(&content);
    return done;
}

static void fit_cohort(const Job *job, BackEnd *back_end)
{
    for (size_t caller = 0; caller < job->callers; caller++) {
        const Embedding mean = mean_of(job->passes + caller * job->pass_count, job->pass_count);
        const Embedding projected = back_end_project(back_end, &mean);
        byte_matrix_set(back_end->kernels, &back_end->cohort, caller,
                        embedding_unit(&projected).values);
    }
    back_end_measure_cohort(back_end);
}

bool back_end_fit(const Fitting *fitting, const Network *network, BackEnd *back_end, Error *error)
{
    const size_t pass_count =
        MIN(MAX(PASSES_WANTED / fitting->fitted.count, PASSES_LEAST), PASSES_MAX);
    const size_t total = fitting->fitted.count * pass_count;
    Job job = {fitting, network, pass_count, .passes = memory_new(total, sizeof(Pass), error)};
    progress_start(&job.progress, "Fitting the back end", total);
    bool done = job.passes && parallel_for(fitting->threads, total, embed_pass, &job, error);
    progress_finish(&job.progress);
    done = done && keep_heard_callers(&job, error) &&
           back_end_init(back_end, network_dimensions(network), job.callers, error) &&
           fit_whitening(&job, back_end, error);
    if (done) {
        back_end->centre = mean_of(job.passes, job.callers * pass_count);
        fit_cohort(&job, back_end);
    }
    free(job.passes);
    return done;
}
