/* Posteriors do not depend on the key, so they are found once. A key then costs one projection of
 * the means and frames, and a counting sort into buckets fine enough to place each within about one
 * rank of where the search itself would. */
#include "models/train/search/coverage.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/gmm/search.h"
#include "models/train/search/kernels.h"

enum {
    FRAMES_PER_GAUSSIAN = 16,
    MAX_FRAMES = 16384,
    TOP = 5,
    BUCKETS_PER_GAUSSIAN = 4,
    WHOLE = 1 << 16, /* a posterior of 1 */
    LEAST_SHARE = WHOLE / 50,
};

typedef struct {
    uint16_t frame;
    uint16_t gaussian;
    uint32_t share;
} Posterior;

struct Coverage {
    const SearchKernels *kernels;
    size_t dimensions;
    size_t gaussians;
    size_t frames;
    size_t width;
    size_t block_count; /* the means' blocks, then the frames' */
    Lanes *points;      /* [block][dimension] */
    Posterior *posteriors;
    size_t posterior_count;
    uint64_t total_share;
    Lanes *keys; /* [worker][block] */
};

static void lay_out(Coverage *coverage, size_t first, const float *rows, size_t count,
                    size_t stride)
{
    for (size_t i = 0, at = first; i < count; i++, at++)
        for (size_t d = 0; d < coverage->dimensions; d++)
            coverage->points[at / LANES * coverage->dimensions + d].lane[at % LANES] =
                rows[i * stride + d];
}

static void find_posteriors(Coverage *coverage, const Ubm *ubm, FrameSet frames)
{
    Selection selection;
    for (size_t f = 0; f < coverage->frames; f++) {
        if (f % LANES == 0)
            search_frames(ubm, (SearchSettings){.width = SIZE_MAX, .top = TOP},
                          frames.rows + f * frames.stride, MIN(LANES, coverage->frames - f),
                          frames.stride, &selection);
        for (size_t k = 0; k < TOP; k++) {
            const uint32_t share = (uint32_t)(WHOLE * selection.posteriors[k].lane[f % LANES]);
            if (share < LEAST_SHARE)
                break;
            coverage->posteriors[coverage->posterior_count++] =
                (Posterior){(uint16_t)f, (uint16_t)selection.gaussians[k].lane[f % LANES], share};
            coverage->total_share += share;
        }
    }
}

Coverage *coverage_new(const Gmm *gmm, FrameSet frames, size_t width, size_t threads, Error *error)
{
    Coverage *coverage = memory_new(1, sizeof *coverage, error);
    if (!coverage)
        return NULL;
    const size_t count = MIN(MIN(frames.count, MAX_FRAMES), FRAMES_PER_GAUSSIAN * gmm->gaussians);
    const size_t blocks = howmany(gmm->gaussians + count, LANES);
    *coverage = (Coverage){
        .kernels = search_kernels(isa_best()),
        .dimensions = gmm->dimensions,
        .gaussians = gmm->gaussians,
        .frames = count,
        .width = MIN(width, gmm->gaussians),
        .block_count = blocks,
        .points = memory_new(blocks * gmm->dimensions, sizeof(Lanes), error),
        .posteriors = memory_new(count * TOP, sizeof(Posterior), error),
        .keys = memory_new(threads * blocks, sizeof(Lanes), error),
    };
    Ubm *ubm = coverage->points && coverage->posteriors && coverage->keys
                   ? ubm_new(gmm, NULL, error)
                   : NULL;
    if (!ubm) {
        coverage_free(coverage);
        return NULL;
    }
    lay_out(coverage, 0, gmm->means, gmm->gaussians, gmm->dimensions);
    lay_out(coverage, gmm->gaussians, frames.rows, count, frames.stride);
    find_posteriors(coverage, ubm, frames);
    ubm_free(ubm);
    return coverage;
}

void coverage_free(Coverage *coverage)
{
    if (!coverage)
        return;
    free(coverage->points);
    free(coverage->posteriors);
    free(coverage->keys);
    free(coverage);
}

/* Gives every mean and frame one of `count` buckets, which divide the range of the means' keys. */
static void find_buckets(const Coverage *coverage, const double *weights, size_t worker,
                         size_t count, int32_t *buckets)
{
    float narrow[GMM_MAX_DIMENSIONS];
    for (size_t d = 0; d < coverage->dimensions; d++)
        narrow[d] = (float)weights[d];
    Lanes *keys = coverage->keys + worker * coverage->block_count;
    coverage->kernels->project(coverage->points, coverage->block_count, coverage->dimensions,
                               narrow, keys);
    float low = INFINITY;
    float high = -INFINITY;
    for (size_t g = 0; g < coverage->gaussians; g++) {
        low = MIN(low, keys[g / LANES].lane[g % LANES]);
        high = MAX(high, keys[g / LANES].lane[g % LANES]);
    }
    coverage->kernels->quantise(keys, coverage->block_count, low,
                                (float)count / MAX(high - low, 1e-20F), count, buckets);
}

double coverage_fitness(void *context, const double *weights, size_t worker)
{
    const Coverage *coverage = context;
    const size_t bucket_count = BUCKETS_PER_GAUSSIAN * coverage->gaussians;
    int32_t buckets[GMM_MAX_GAUSSIANS + MAX_FRAMES];
    find_buckets(coverage, weights, worker, bucket_count, buckets);

    uint16_t below[BUCKETS_PER_GAUSSIAN * GMM_MAX_GAUSSIANS + 1]; /* Gaussians in lower buckets */
    uint16_t starts[BUCKETS_PER_GAUSSIAN * GMM_MAX_GAUSSIANS];    /* of each bucket's window */
    uint16_t ranks[GMM_MAX_GAUSSIANS];
    memset(below, 0, (bucket_count + 1) * sizeof *below);
    for (size_t g = 0; g < coverage->gaussians; g++)
        ranks[g] = below[buckets[g] + 1]++;
    const size_t half = coverage->width / 2;
    for (size_t b = 0; b < bucket_count; b++) {
        below[b + 1] += below[b];
        const size_t centre = ((size_t)below[b] + below[b + 1]) / 2;
        starts[b] = (uint16_t)MIN(MAX(centre, half) - half, coverage->gaussians - coverage->width);
    }
    for (size_t g = 0; g < coverage->gaussians; g++)
        ranks[g] += below[buckets[g]];

    const int32_t *frame_buckets = buckets + coverage->gaussians;
    uint64_t kept = 0;
    for (size_t i = 0; i < coverage->posterior_count; i++) {
        const Posterior *posterior = &coverage->posteriors[i];
        const size_t place =
            (size_t)ranks[posterior->gaussian] - starts[frame_buckets[posterior->frame]];
        kept += (uint64_t)(place < coverage->width) * posterior->share;
    }
    return (double)kept / (double)MAX(coverage->total_share, 1);
}
