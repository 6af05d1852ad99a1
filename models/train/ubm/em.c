#include "models/train/ubm/em.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "models/evidence/gmm/window.h"

/* A shard is summed in floats, which is exact enough at its size. Shards are then added in doubles,
 * in order, so that it does not matter which thread took which. */
enum {
    SHARD_FRAMES = 4096,
    SHARDS_PER_THREAD = 16,
    MAX_SHARDS = 128
};
static const float LEAST_POSTERIOR = 1e-3F;

typedef struct {
    const Ubm *ubm;
    FrameSet frames; /* those of the shards under way */
    size_t width;
    size_t sum_count;
    float *shard_sums; /* [shard][gaussian][term] */
    double shard_likelihoods[MAX_SHARDS];
} Expectation;

static double expect_block(const Expectation *job, size_t first, size_t count, float *sums)
{
    const Ubm *ubm = job->ubm;
    Window window;
    window_score(ubm, job->width, job->frames.rows + first * job->frames.stride, count,
                 job->frames.stride, &window);
    double log_likelihood = 0;
    for (size_t f = 0; f < count; f++) {
        Lanes *scores = &window.scores[f * window.block_count];
        log_likelihood += ubm->kernels->softmax_frame(scores, window.block_count);
        ubm->kernels->gather_terms(scores, window.whole ? NULL : &window.blocks[0].lane[f],
                                   window.block_count, LEAST_POSTERIOR,
                                   window.terms + f * term_stride(ubm->term_count), ubm->term_count,
                                   sums);
    }
    return log_likelihood;
}

static bool expect_shard(void *context, size_t shard, size_t worker, Error *error)
{
    (void)worker, (void)error;
    Expectation *job = context;
    float *sums =
        memset(job->shard_sums + shard * job->sum_count, 0, job->sum_count * sizeof *sums);
    const size_t end = MIN((shard + 1) * SHARD_FRAMES, job->frames.count);
    double log_likelihood = 0;
    for (size_t first = shard * SHARD_FRAMES; first < end; first += LANES)
        log_likelihood += expect_block(job, first, MIN(LANES, end - first), sums);
    job->shard_likelihoods[shard] = log_likelihood;
    return true;
}

static bool expect(const Ubm *ubm, FrameSet frames, EmSettings settings, double *totals,
                   double *log_likelihood, Error *error)
{
    const size_t room = MIN(MIN(SHARDS_PER_THREAD * settings.threads, MAX_SHARDS),
                            howmany(frames.count, SHARD_FRAMES));
    Expectation job = {.ubm = ubm,
                       .frames = frames,
                       .width = settings.width,
                       .sum_count = ubm->block_count * LANES * term_stride(ubm->term_count)};
    job.shard_sums = memory_new(room * job.sum_count, sizeof(float), error);
    bool done = job.shard_sums != NULL;
    *log_likelihood = 0;
    for (size_t first = 0; done && first < frames.count; first += room * SHARD_FRAMES) {
        job.frames.rows = frames.rows + first * frames.stride;
        job.frames.count = MIN(room * SHARD_FRAMES, frames.count - first);
        const size_t shards = howmany(job.frames.count, SHARD_FRAMES);
        done = parallel_for(settings.threads, shards, expect_shard, &job, error);
        for (size_t shard = 0; shard < shards; shard++) {
            *log_likelihood += job.shard_likelihoods[shard] / (double)frames.count;
            for (size_t i = 0; i < job.sum_count; i++)
                totals[i] += job.shard_sums[shard * job.sum_count + i];
        }
    }
    free(job.shard_sums);
    return done;
}

/* A Gaussian's row of totals is sum(p x), sum(p x^2), sum(p); `all` is those rows added up. */
static void maximise_gaussian(const Gmm *old, size_t g, const double *totals, const double *all,
                              EmSettings settings, Gmm *out)
{
    const size_t size = old->dimensions;
    const double prior = settings.prior_frames;
    const double count = totals[2 * size] + prior;
    out->weights[g] = (float)(count / (all[2 * size] + prior * (double)old->gaussians));
    for (size_t d = 0, at = g * size; d < size; d++, at++) {
        const double old_mean = old->means[at];
        const double mean = (totals[d] + prior * old_mean) / count;
        const double square =
            (totals[size + d] + prior * (old->variances[at] + old_mean * old_mean)) / count;
        const double overall_mean = all[d] / all[2 * size];
        const double overall = all[size + d] / all[2 * size] - overall_mean * overall_mean;
        out->means[at] = (float)mean;
        out->variances[at] =
            (float)MAX(square - mean * mean, settings.variance_floor * MAX(overall, 1e-4));
    }
}

bool em_iterate(const Ubm *ubm, FrameSet frames, EmSettings settings, Gmm *out,
                double *log_likelihood, Error *error)
{
    const size_t length = term_stride(ubm->term_count);
    double *totals = memory_new(ubm->block_count * LANES * length, sizeof *totals, error);
    const bool done = totals && expect(ubm, frames, settings, totals, log_likelihood, error);
    if (done) {
        double all[2 * GMM_MAX_DIMENSIONS + LANES] = {0};
        for (size_t i = 0; i < out->gaussians * length; i++)
            all[i % length] += totals[i];
        for (size_t g = 0; g < out->gaussians; g++)
            maximise_gaussian(ubm->gmm, g, totals + g * length, all, settings, out);
    }
    free(totals);
    return done;
}
