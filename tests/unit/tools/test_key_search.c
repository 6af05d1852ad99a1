#include "common/base/memory.h"
#include "models/evidence/gmm/window.h"
#include "models/train/search/correlation.h"
#include "models/train/search/coverage.h"
#include "models/train/search/kernels.h"
#include "models/train/search/key_search.h"
#include "models/train/search/refit.h"
#include "models/train/ubm/em.h"
#include "models/train/ubm/order.h"
#include "tests/unit/engine/mixture.h"
#include "tests/unit/unit.h"

enum {
    GAUSSIANS = 64,
    DIMENSIONS = 6,
    FRAMES = 1024,
    WIDTH = 12
};

typedef struct {
    Gmm *gmm;
    FrameSet frames;
    SortKeys sum;
} Fixture;

/* The means lie along a line that the plain sum cannot see. */
static int set_up(void **state)
{
    Fixture *fixture = *state = calloc(1, sizeof *fixture);
    Rng rng = rng_new(1, 0);
    fixture->gmm = random_mixture(&rng, GAUSSIANS, DIMENSIONS);
    for (size_t g = 0; g < GAUSSIANS; g++) {
        const float place = rng_uniform(&rng, -8, 8);
        fixture->gmm->means[g * DIMENSIONS] += place;
        fixture->gmm->means[g * DIMENSIONS + 1] -= place;
    }
    fixture->frames = random_frames(&rng, fixture->gmm, FRAMES);
    fixture->sum = (SortKeys){1, {{1, 1, 1, 1, 1, 1}}};
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    free(fixture->gmm);
    free(fixture->frames.rows);
    free(fixture);
    return 0;
}

/* Correlated features, with deviations from 1 to 4. */
static FrameSet uneven_frames(size_t dimensions)
{
    Rng rng = rng_new(2, 0);
    FrameSet frames = {calloc((size_t)FRAMES * 48, sizeof(float)), FRAMES, 48};
    for (size_t f = 0; f < FRAMES; f++) {
        double value = 0;
        for (size_t d = 0; d < dimensions; d++) {
            value = 0.4 * value + rng_normal(&rng);
            frames.rows[f * 48 + d] = 5 + value * (1 + d % 4);
        }
    }
    return frames;
}

static void the_swarm_reaches_the_closed_form_maximum(void **state)
{
    (void)state;
    Error error;
    FrameSet frames = uneven_frames(36);
    Correlation *correlation = correlation_new(frames, 36, &error);
    require(correlation);
    double reciprocals[36];
    for (size_t d = 0; d < 36; d++)
        reciprocals[d] = 1 / sqrt(correlation->covariance[d][d]);
    const double maximum = correlation_fitness(correlation, reciprocals, 0);
    SwarmResult result;
    require(swarm_maximise(&(SwarmProblem){36, correlation_fitness, correlation, NULL},
                           swarm_paper_settings(1, 1), &result, &error));
    assert_true(result.fitness <= maximum + 1e-9);
    assert_near(result.fitness / maximum, 1, 1e-3);
    free(correlation);
    free(frames.rows);
}

static double flat(void *context, const double *position, size_t worker)
{
    (void)context, (void)position, (void)worker;
    return 1;
}

static void the_swarm_stops_when_flat(void **state)
{
    (void)state;
    SwarmResult result;
    require(swarm_maximise(&(SwarmProblem){2, flat, NULL, (double[]){3, 4}},
                           swarm_paper_settings(1, 1), &result, &(Error){""}));
    assert_int_equal(result.iterations, 1 + 250);
    assert_near(result.position[1], 4, 0);
}

/* The mean share of the likelihood inside the search's own windows. */
static double plain_coverage(const Fixture *fixture, const SortKeys *keys)
{
    Ubm *ubm = ubm_sorted(fixture->gmm, keys, &(Error){""});
    require(ubm);
    double mean = 0;
    for (size_t f = 0; f < FRAMES; f++) {
        const float *row = fixture->frames.rows + f * fixture->frames.stride;
        float key = 0;
        sort_keys_apply(keys, row, DIMENSIONS, &key);
        const size_t start = window_start(ubm->sorted_keys, GAUSSIANS, WIDTH, key);
        double kept = 0;
        double total = 0;
        for (size_t g = 0; g < GAUSSIANS; g++) {
            const double likelihood = exp(plain_log_likelihood(ubm->gmm, g, row));
            total += likelihood;
            kept += g - start < WIDTH ? likelihood : 0;
        }
        mean += kept / total / FRAMES;
    }
    ubm_free(ubm);
    return mean;
}

static void coverage_is_what_the_window_keeps(void **state)
{
    const Fixture *fixture = *state;
    Coverage *coverage = coverage_new(fixture->gmm, fixture->frames, WIDTH, 1, &(Error){""});
    require(coverage);
    Rng rng = rng_new(3, 0);
    for (int round = 0; round < 5; round++) {
        SortKeys keys = {.count = 1};
        double weights[DIMENSIONS];
        for (size_t d = 0; d < DIMENSIONS; d++)
            weights[d] = keys.weights[0][d] = rng_normal(&rng);
        assert_near(coverage_fitness(coverage, weights, 0), plain_coverage(fixture, &keys), 0.03);
    }
    assert_in_range(100 * coverage_fitness(coverage, (double[DIMENSIONS]){0}, 0), 0, 50);
    coverage_free(coverage);
}

static void the_key_beats_the_sum_on_any_thread_count(void **state)
{
    const Fixture *fixture = *state;
    SortKeys keys[2];
    for (size_t i = 0; i < 2; i++) {
        const KeySearchSettings settings = {FITNESS_KEPT_LIKELIHOOD, WIDTH, 1 + 2 * i, 7};
        require(key_search(fixture->gmm, fixture->frames, settings, &keys[i], &(Error){""}));
    }
    assert_memory_equal(keys[0].weights, keys[1].weights, sizeof keys[0].weights);
    assert_true(plain_coverage(fixture, &keys[0]) > plain_coverage(fixture, &fixture->sum) + 0.2);
}

static double windowed_likelihood(const Ubm *ubm, FrameSet frames, size_t width)
{
    Gmm *unused = gmm_copy(ubm->gmm, NULL, &(Error){""});
    double likelihood = 0;
    require(em_iterate(ubm, frames, (EmSettings){0.01, 1, width, 1}, unused, &likelihood,
                       &(Error){""}));
    free(unused);
    return likelihood;
}

static void a_refit_gains_likelihood_and_starves_nobody(void **state)
{
    const Fixture *fixture = *state;
    Error error;
    Gmm *gmm = gmm_copy(fixture->gmm, NULL, &error);
    require(gmm);
    gmm->means[2] = 1000; /* no frame comes near this Gaussian */
    Ubm *before = ubm_sorted(gmm, &fixture->sum, &error);
    Ubm *after = ubm_refit(before, fixture->frames, (RefitSettings){20, 4, 0.01, 1}, &error);
    require(before && after);
    assert_true(windowed_likelihood(after, fixture->frames, 4) >
                windowed_likelihood(before, fixture->frames, 4) + 1);
    for (size_t g = 0; g < GAUSSIANS; g++) {
        assert_true(after->gmm->weights[g] > 0.09 / GAUSSIANS);
        assert_true(g == 0 || after->sorted_keys[g - 1] <= after->sorted_keys[g]);
    }
    ubm_free(before);
    ubm_free(after);
    free(gmm);
}

static void kernels_match_plain_arithmetic(void **state)
{
    (void)state;
    Rng rng = rng_new(4, 0);
    const float weights[] = {0.5F, -2, 1};
    Lanes points[2 * 3];
    for (size_t i = 0; i < COUNT_OF(points) * LANES; i++)
        points[i / LANES].lane[i % LANES] = rng_normal(&rng);
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        Lanes keys[2];
        int32_t buckets[2 * LANES];
        search_kernels(isa)->project(points, 2, 3, weights, keys);
        search_kernels(isa)->quantise(keys, 2, -2, 4, 16, buckets);
        for (size_t i = 0; i < COUNT_OF(buckets); i++) {
            double key = 0;
            for (size_t d = 0; d < 3; d++)
                key += (double)weights[d] * points[i / LANES * 3 + d].lane[i % LANES];
            assert_near(keys[i / LANES].lane[i % LANES], key, 1e-5);
            assert_int_equal(buckets[i], fmin(fmax((key + 2) * 4, 0), 15));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_swarm_reaches_the_closed_form_maximum),
        cmocka_unit_test(the_swarm_stops_when_flat),
        cmocka_unit_test(coverage_is_what_the_window_keeps),
        cmocka_unit_test(the_key_beats_the_sum_on_any_thread_count),
        cmocka_unit_test(a_refit_gains_likelihood_and_starves_nobody),
        cmocka_unit_test(kernels_match_plain_arithmetic),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
