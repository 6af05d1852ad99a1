#include "tests/unit/unit.h"

#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/likelihood/linear.h"
#include "tests/unit/engine/mixture.h"

enum {
    GAUSSIANS = 32,
    MEMBERS = 21,
    TOP = 5,
    FRAMES = 13
};

typedef struct {
    Gmm *gmm;
    Ubm *ubm;
    FrameSet frames;
    Writer stored; /* the cohort */
    Cohort cohort;
} Scene;

static Scene scene_new(size_t dimensions, double spread)
{
    Error error;
    Rng rng = rng_new(dimensions, 0);
    Scene scene = {.gmm = random_mixture(&rng, GAUSSIANS, dimensions)};
    scene.frames = random_frames(&rng, scene.gmm, 400);
    require((scene.ubm = ubm_new(scene.gmm, NULL, &error)));
    write_u32(&scene.stored, MEMBERS);
    for (size_t i = 0; i < (size_t)MEMBERS * GAUSSIANS * dimensions; i++)
        write_bytes(&scene.stored, &(int8_t){(int8_t)(spread * rng_normal(&rng))}, 1);
    Reader reader = {.rest = writer_span(&scene.stored)};
    require(cohort_read(&scene.cohort, scene.gmm, scene.frames.stride, &reader, &error));
    write_bytes(&scene.stored, (char[64]){0}, 64);
    return scene;
}

static void scene_free(Scene *scene)
{
    cohort_destroy(&scene->cohort);
    ubm_free(scene->ubm);
    free(scene->stored.bytes);
    free(scene->frames.rows);
    free(scene->gmm);
}

static const int8_t *member_offsets(const Scene *scene, size_t member)
{
    return (const int8_t *)scene->stored.bytes + 4 + member * GAUSSIANS * scene->gmm->dimensions;
}

/* The log ratio of two whole mixtures, over each frame's top Gaussians. */
static double plain_ratio(const Scene *scene, size_t member, const Selection *selection)
{
    Error error;
    Gmm *adapted = gmm_copy(scene->gmm, NULL, &error);
    require(adapted);
    for (size_t i = 0; i < GAUSSIANS * adapted->dimensions; i++)
        adapted->means[i] +=
            (float)member_offsets(scene, member)[i] * sqrtf(adapted->variances[i]) / OFFSET_STEPS;
    double sum = 0;
    for (size_t f = 0; f < FRAMES; f++) {
        double speaker = 0, background = 0;
        for (size_t k = 0; k < TOP; k++) {
            const float *row = scene->frames.rows + f * scene->frames.stride;
            speaker += exp(plain_log_likelihood(adapted, selection->gaussians[k].lane[f], row));
            background +=
                exp(plain_log_likelihood(scene->gmm, selection->gaussians[k].lane[f], row));
        }
        sum += log(speaker / background);
    }
    free(adapted);
    return sum;
}

static void check_kernels(const Scene *scene, const OffsetKernels *kernels)
{
    const size_t size = scene->gmm->dimensions;
    Selection selection;
    search_frames(scene->ubm, (SearchSettings){.width = SIZE_MAX, .top = TOP}, scene->frames.rows,
                  FRAMES, scene->frames.stride, &selection);
    static Alignment alignment;
    memset(&alignment, 0x55, sizeof alignment);
    alignment.frames = FRAMES;
    alignment.top = TOP;
    alignment.gaussians = selection.gaussians;
    alignment.posteriors = selection.posteriors;
    Lanes sums[2];
    kernels->measure(&alignment, scene->frames.rows, scene->cohort.means, scene->cohort.scales,
                     scene->frames.stride);
    kernels->score_bank(&alignment, cohort_bank(&scene->cohort), size, sums);
    for (size_t m = 0; m < MEMBERS; m++) {
        float biases[GAUSSIANS];
        for (size_t g = 0; g < GAUSSIANS; g++)
            biases[g] = adaptation_bias(member_offsets(scene, m) + g * size, size);
        const double expected = plain_ratio(scene, m, &selection);
        assert_near(sums[m / LANES].lane[m % LANES], expected, 0.05);
        assert_near(
            kernels->score_one(&alignment, (Offsets){member_offsets(scene, m), biases}, size),
            expected, 0.05);
    }
}

static void scoring_kernels_match_doubles(void **state)
{
    (void)state;
    const size_t sizes[] = {1, 15, 36, 49};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Scene scene = scene_new(sizes[i], 10);
        for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++)
            check_kernels(&scene, offset_kernels(isa));
        scene_free(&scene);
    }
}

static Statistics *statistics_of(const Scene *scene, size_t first, size_t count)
{
    Error error;
    Statistics *statistics = statistics_new(
        scene->ubm, (SearchSettings){.width = SIZE_MAX, .top = TOP}, scene->frames.stride, &error);
    require(statistics);
    statistics_add(statistics, scene->frames.rows + first * scene->frames.stride, count);
    return statistics;
}

static void adapting_twice_equals_the_map_estimate_on_both(void **state)
{
    (void)state;
    enum {
        SIZE = 7
    };
    Scene scene = scene_new(SIZE, 10);
    Statistics *first = statistics_of(&scene, 0, 250), *second = statistics_of(&scene, 250, 150);
    Statistics *both = statistics_of(&scene, 0, 400);
    float counts[GAUSSIANS];
    int8_t earlier[GAUSSIANS * SIZE], offsets[GAUSSIANS * SIZE];
    adaptation_estimate(first, NULL, 16, counts, earlier);
    adaptation_estimate(second, &(Adaptation){0, (const uint8_t *)counts, earlier}, 16, NULL,
                        offsets);
    for (size_t i = 0; i < (size_t)GAUSSIANS * SIZE; i++) {
        const double prior = scene.gmm->means[i];
        const double mean = (both->sums[i / SIZE * both->stride + i % SIZE] + 16 * prior) /
                            (both->counts[i / SIZE] + 16);
        assert_near(offsets[i], (mean - prior) / sqrtf(scene.gmm->variances[i]) * OFFSET_STEPS, 1);
    }
    statistics_free(first);
    statistics_free(second);
    statistics_free(both);
    scene_free(&scene);
}

static void a_cohort_without_variance_gives_finite_scores(void **state)
{
    (void)state;
    Error error;
    Scene scene = scene_new(5, 0);
    Statistics *statistics = statistics_of(&scene, 0, 400);
    LinearProbe *probe = linear_probe_new(scene.gmm, &error);
    Writer payload = {0};
    require(probe && adaptation_write(0, statistics, NULL, 16, &payload, &error));
    size_t size = 0;
    Adaptation *own =
        adaptation_view(scene.gmm, 1, &(Reader){.rest = writer_span(&payload)}, &size, &error);
    require(own);
    linear_probe_update(probe, statistics, &scene.cohort);
    assert_true(probe->spread.deviation > 0);
    assert_true(isfinite(linear_probe_match(probe, own)) && linear_probe_match(probe, own) > 0);
    free(own);
    free(payload.bytes);
    linear_probe_free(probe);
    statistics_free(statistics);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scoring_kernels_match_doubles),
        cmocka_unit_test(adapting_twice_equals_the_map_estimate_on_both),
        cmocka_unit_test(a_cohort_without_variance_gives_finite_scores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
