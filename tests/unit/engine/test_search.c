#include "tests/unit/unit.h"

#include "common/base/memory.h"
#include "models/evidence/gmm/statistics.h"
#include "models/evidence/gmm/window.h"
#include "models/train/ubm/discriminant.h"
#include "models/train/ubm/order.h"
#include "tests/unit/engine/mixture.h"

enum {
    TOP = 5
};

static Ubm *sorted_ubm(const Gmm *gmm, FrameSet frames, size_t key_count)
{
    Error error;
    SortKeys keys;
    require(discriminant_keys(gmm, frames, key_count, &keys, &error));
    Ubm *ubm = ubm_sorted(gmm, &keys, &error);
    require(ubm);
    return ubm;
}

static void use_isa(Ubm *ubm, Isa isa)
{
    ubm->kernels = gaussian_kernels(isa);
    ubm->matrix = spectrum_kernels(isa);
}

/* The selection must be the best of Gaussians `first` to `first + width`, with their posteriors. */
static void check_frame(const Gmm *gmm, const float *row, size_t first, size_t width,
                        const Selection *selection, size_t lane)
{
    double total = 0;
    for (size_t k = 0; k < TOP; k++) {
        const size_t chosen = (size_t)selection->gaussians[k].lane[lane];
        const double score = plain_log_likelihood(gmm, chosen, row);
        assert_in_range(chosen, first, first + width - 1);
        size_t better = 0;
        for (size_t g = first; g < first + width; g++)
            better += plain_log_likelihood(gmm, g, row) > score + 0.02;
        assert_in_range(better, 0, k);
        assert_near(selection->posteriors[k].lane[lane],
                    exp(score - selection->log_likelihood.lane[lane]), 1e-4);
        total += selection->posteriors[k].lane[lane];
    }
    assert_near(total, 1, 1e-5);
}

static void check_search(Ubm *ubm, FrameSet frames, size_t count, size_t width)
{
    const Gmm *gmm = ubm->gmm;
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        Selection selection;
        use_isa(ubm, isa);
        search_frames(ubm, (SearchSettings){.width = width, .top = TOP}, frames.rows, count,
                      frames.stride, &selection);
        for (size_t f = 0; f < count; f++) {
            const float *row = frames.rows + f * frames.stride;
            float keys[SORT_KEYS_MAX] = {0};
            sort_keys_apply(&ubm->keys, row, gmm->dimensions, keys);
            check_frame(gmm, row, window_start(ubm->sorted_keys, gmm->gaussians, width, keys[0]),
                        width, &selection, f);
        }
    }
}

static void the_search_finds_the_best_in_its_window(void **state)
{
    (void)state;
    const size_t shapes[][2] = {{16, 1}, {48, 7}, {144, 36}, {80, 65}, {400, 12}};
    Rng rng = rng_new(1, 0);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Gmm *gmm = random_mixture(&rng, shapes[i][0], shapes[i][1]);
        const FrameSet frames = random_frames(&rng, gmm, 500);
        Ubm *ubm = sorted_ubm(gmm, frames, 1);
        for (size_t g = 1; g < gmm->gaussians; g++)
            assert_true(ubm->sorted_keys[g - 1] <= ubm->sorted_keys[g]);
        for (size_t width = TOP; width < gmm->gaussians; width = 2 * width - 1)
            check_search(ubm, frames, 1 + rng_below(&rng, LANES), width);
        check_search(ubm, frames, LANES, gmm->gaussians);
        ubm_free(ubm);
        free(frames.rows);
        free(gmm);
    }
}

static void the_window_follows_the_papers_rule(void **state)
{
    (void)state;
    const float keys[] = {0, 1, 2, 3, 4, 5, 6, 7};
    assert_int_equal(window_start(keys, 8, 4, 3.4F), 2); /* i - k + 1 to i + k */
    assert_int_equal(window_start(keys, 8, 4, 3.6F), 3);
    assert_int_equal(window_start(keys, 8, 4, -100), 0);
    assert_int_equal(window_start(keys, 8, 4, 6.9F), 4);
    assert_int_equal(window_start(keys, 8, 8, 100), 0);
}

static double hit_rate(const Ubm *ubm, FrameSet frames, size_t width)
{
    size_t hits = 0;
    for (size_t first = 0; first < frames.count; first += LANES) {
        Selection all, some;
        const float *rows = frames.rows + first * frames.stride;
        search_frames(ubm, (SearchSettings){.width = SIZE_MAX, .top = TOP}, rows, LANES,
                      frames.stride, &all);
        search_frames(ubm, (SearchSettings){.width = width, .top = TOP}, rows, LANES, frames.stride,
                      &some);
        for (size_t f = 0; f < LANES; f++)
            hits += all.gaussians[0].lane[f] == some.gaussians[0].lane[f];
    }
    return (double)hits / (double)frames.count;
}

static void several_keys_find_more_than_one(void **state)
{
    (void)state;
    Rng rng = rng_new(2, 0);
    Gmm *gmm = random_mixture(&rng, 256, 12);
    const FrameSet frames = random_frames(&rng, gmm, 1024);
    Ubm *one = sorted_ubm(gmm, frames, 1);
    Ubm *several = sorted_ubm(gmm, frames, 8);
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        use_isa(several, isa);
        assert_true(hit_rate(several, frames, 48) > hit_rate(one, frames, 48) + 0.1);
        assert_true(hit_rate(several, frames, 128) > 0.98);
    }
    ubm_free(one);
    ubm_free(several);
    free(frames.rows);
    free(gmm);
}

static void statistics_sum_to_the_frames(void **state)
{
    (void)state;
    Error error;
    Rng rng = rng_new(3, 0);
    Gmm *gmm = random_mixture(&rng, 64, 21);
    const FrameSet frames = random_frames(&rng, gmm, 99);
    Ubm *ubm = sorted_ubm(gmm, frames, 4);
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        use_isa(ubm, isa);
        Statistics *statistics =
            statistics_new(ubm, (SearchSettings){.width = 32, .top = TOP}, frames.stride, &error);
        require(statistics);
        statistics_add(statistics, frames.rows, frames.count);
        for (size_t d = 0; d < gmm->dimensions; d++) {
            double expected = 0, sum = 0, count = 0;
            for (size_t f = 0; f < frames.count; f++)
                expected += frames.rows[f * frames.stride + d];
            for (size_t g = 0; g < gmm->gaussians; g++) {
                sum += statistics->sums[g * frames.stride + d];
                count += statistics->counts[g];
            }
            assert_near(sum, expected, 1e-3);
            assert_near(count, (double)frames.count, 1e-3);
        }
        statistics_free(statistics);
    }
    ubm_free(ubm);
    free(frames.rows);
    free(gmm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_finds_the_best_in_its_window),
        cmocka_unit_test(the_window_follows_the_papers_rule),
        cmocka_unit_test(several_keys_find_more_than_one),
        cmocka_unit_test(statistics_sum_to_the_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
