#include "tests/unit/engine/mixture.h"

#include "common/base/memory.h"
#include "models/simd/isa.h"
#include "tests/unit/unit.h"

Gmm *random_mixture(Rng *rng, size_t gaussians, size_t dimensions)
{
    Error error;
    Gmm *gmm = gmm_new(gaussians, dimensions, &error);
    require(gmm);
    for (size_t g = 0; g < gaussians; g++)
        gmm->weights[g] = (float)(rng_uniform(rng, 0.5, 1.5) / (double)gaussians);
    for (size_t i = 0; i < gaussians * dimensions; i++) {
        gmm->means[i] = (float)(rng_normal(rng) * 2 / (double)(1 + i % dimensions));
        gmm->variances[i] = (float)rng_uniform(rng, 0.2, 0.6);
    }
    return gmm;
}

FrameSet random_frames(Rng *rng, const Gmm *gmm, size_t count)
{
    Error error;
    const size_t size = gmm->dimensions;
    FrameSet frames = {NULL, count, ROUND_UP(size, LANES)};
    frames.rows = memory_new(count * frames.stride, sizeof(float), &error);
    require(frames.rows);
    for (size_t f = 0; f < count; f++) {
        const size_t at = rng_below(rng, gmm->gaussians) * size;
        for (size_t d = 0; d < size; d++)
            frames.rows[f * frames.stride + d] =
                (float)(gmm->means[at + d] + rng_normal(rng) * sqrtf(gmm->variances[at + d]));
    }
    return frames;
}

double plain_log_likelihood(const Gmm *gmm, size_t gaussian, const float *row)
{
    double sum = log((double)gmm->weights[gaussian]);
    for (size_t d = 0, at = gaussian * gmm->dimensions; d < gmm->dimensions; d++, at++) {
        const double gap = (double)row[d] - gmm->means[at];
        sum -= (gap * gap / gmm->variances[at] + log(2 * M_PI * gmm->variances[at])) / 2;
    }
    return sum;
}
