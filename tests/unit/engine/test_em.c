#include "tests/unit/unit.h"

#include "models/train/ubm/em.h"
#include "models/train/ubm/growth.h"
#include "tests/unit/engine/mixture.h"

enum {
    GAUSSIANS = 19,
    DIMENSIONS = 9
};

typedef struct {
    double counts[GAUSSIANS], sums[GAUSSIANS][DIMENSIONS], squares[GAUSSIANS][DIMENSIONS];
    double log_likelihood;
} Expected;

static Expected plain_expectation(const Gmm *gmm, FrameSet frames)
{
    Expected expected = {0};
    for (size_t f = 0; f < frames.count; f++) {
        const float *row = frames.rows + f * frames.stride;
        double total = 0;
        for (size_t g = 0; g < gmm->gaussians; g++)
            total += exp(plain_log_likelihood(gmm, g, row));
        expected.log_likelihood += log(total) / (double)frames.count;
        for (size_t g = 0; g < gmm->gaussians; g++) {
            const double posterior = exp(plain_log_likelihood(gmm, g, row)) / total;
            expected.counts[g] += posterior;
            for (size_t d = 0; d < DIMENSIONS; d++) {
                expected.sums[g][d] += posterior * row[d];
                expected.squares[g][d] += posterior * row[d] * row[d];
            }
        }
    }
    return expected;
}

static void an_iteration_matches_doubles(void **state)
{
    (void)state;
    Error error;
    Rng rng = rng_new(1, 0);
    Gmm *gmm = random_mixture(&rng, GAUSSIANS, DIMENSIONS);
    const FrameSet frames = random_frames(&rng, gmm, 5003);
    const Expected expected = plain_expectation(gmm, frames);
    Ubm *ubm = ubm_new(gmm, NULL, &error);
    require(ubm);
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        double log_likelihood = 0;
        ubm->kernels = gaussian_kernels(isa);
        require(em_iterate(ubm, frames, (EmSettings){1e-3, 1e-6, SIZE_MAX, 2}, gmm, &log_likelihood,
                           &error));
        assert_near(log_likelihood, expected.log_likelihood, 1e-4);
        for (size_t i = 0; i < (size_t)GAUSSIANS * DIMENSIONS; i++) {
            const size_t g = i / DIMENSIONS, d = i % DIMENSIONS;
            const double mean = expected.sums[g][d] / expected.counts[g];
            assert_near(gmm->weights[g], expected.counts[g] / (double)frames.count, 2e-4);
            assert_near(gmm->means[i], mean, 5e-3);
            assert_near(gmm->variances[i],
                        expected.squares[g][d] / expected.counts[g] - mean * mean, 1e-2);
        }
    }
    ubm_free(ubm);
    free(frames.rows);
    free(gmm);
}

static Gmm *grow(FrameSet frames, size_t threads)
{
    Error error;
    Rng rng = rng_new(7, 0);
    Gmm *gmm =
        gmm_grow(frames, (GrowthSettings){GAUSSIANS, DIMENSIONS, 50, 0.01, threads}, &rng, &error);
    require(gmm);
    return gmm;
}

static void growth_fits_the_data_alike_on_any_threads(void **state)
{
    (void)state;
    Rng rng = rng_new(2, 0);
    Gmm *truth = random_mixture(&rng, GAUSSIANS, DIMENSIONS);
    const FrameSet frames = random_frames(&rng, truth, 13000);
    Gmm *one = grow(frames, 1);
    Gmm *three = grow(frames, 3);
    assert_memory_equal(one->means, three->means, sizeof(float) * GAUSSIANS * DIMENSIONS);
    assert_near(plain_expectation(one, frames).log_likelihood,
                plain_expectation(truth, frames).log_likelihood, 0.15);
    free(one);
    free(three);
    free(frames.rows);
    free(truth);
}

static void identical_frames_meet_the_variance_floor(void **state)
{
    (void)state;
    static float rows[200 * LANES];
    Gmm *gmm = grow((FrameSet){rows, 200, LANES}, 1);
    for (size_t i = 0; i < (size_t)GAUSSIANS * DIMENSIONS; i++)
        assert_true(gmm->variances[i] >= 1e-7F && isfinite(gmm->means[i]) &&
                    gmm->weights[i / DIMENSIONS] > 0);
    free(gmm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_iteration_matches_doubles),
        cmocka_unit_test(growth_fits_the_data_alike_on_any_threads),
        cmocka_unit_test(identical_frames_meet_the_variance_floor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
