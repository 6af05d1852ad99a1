/* The supervector scorer's algebra, on data with a planted answer. */
#include "tests/unit/unit.h"

#include <string.h>

#include "models/evidence/supervector/cohort.h"
#include "models/train/supervector/scatter.h"
#include "models/train/supervector/subspace.h"
#include "models/train/supervector/views.h"

enum {
    WIDTH = 608
};

static double wave(size_t number, size_t i)
{
    return sqrt(2.0 / WIDTH) * cos(2 * M_PI * (double)((number + 1) * i) / WIDTH);
}

/* Three waves of deviation 8, 4 and 2, in noise. */
static ByteMatrix planted_rows(size_t rows, double noise)
{
    ByteMatrix matrix;
    Error error;
    Rng rng = rng_new(1, 0);
    require(byte_matrix_init(&matrix, rows, WIDTH, &error));
    for (size_t r = 0; r < rows; r++) {
        const double sizes[] = {8 * rng_normal(&rng), 4 * rng_normal(&rng), 2 * rng_normal(&rng)};
        float row[WIDTH];
        for (size_t i = 0; i < WIDTH; i++)
            row[i] = (float)(rng_uniform(&rng, -noise, noise) + sizes[0] * wave(0, i) +
                             sizes[1] * wave(1, i) + sizes[2] * wave(2, i));
        byte_matrix_set(product_kernels(isa_best()), &matrix, r, row);
    }
    return matrix;
}

static Subspace subspace_of(const ByteMatrix *matrix, size_t count, size_t threads)
{
    Subspace subspace;
    Error error;
    Rng rng = rng_new(2, 0);
    require(subspace_find(matrix, count, &rng, threads, &subspace, &error));
    return subspace;
}

static void principal_directions_are_found_in_order(void **state)
{
    (void)state;
    ByteMatrix matrix = planted_rows(1100, 0.3);
    Subspace subspace = subspace_of(&matrix, 3, 1);
    for (size_t k = 0; k < 3; k++) {
        double overlap = 0;
        for (size_t i = 0; i < WIDTH; i++)
            overlap += subspace.directions[k * WIDTH + i] * wave(k, i);
        assert_near(fabs(overlap), 1, 0.01);
        assert_near(sqrt(subspace.energies[k] / 1100.0) / (8 >> k), 1, 0.1);
    }
    free(subspace.directions);
    byte_matrix_destroy(&matrix);
}

static void directions_past_the_rank_are_zero(void **state)
{
    (void)state;
    ByteMatrix matrix = planted_rows(2, 0.3);
    Subspace subspace = subspace_of(&matrix, 4, 2);
    for (size_t k = 0; k < 4; k++)
        assert_near(
            product_kernels(isa_best())->measure(subspace.directions + k * WIDTH, WIDTH).squares,
            k < 2, 1e-3);
    free(subspace.directions);
    byte_matrix_destroy(&matrix);
}

/* Both values carry one loud line, and only the first the speaker: their difference is the key. */
static void discriminants_cancel_what_varies_within_a_speaker(void **state)
{
    (void)state;
    size_t starts[1001] = {0};
    float rows[4000][2];
    Rng rng = rng_new(3, 0);
    for (size_t s = 0; s < 1000; s++) {
        const double voice = 2 * rng_normal(&rng);
        starts[s + 1] = 4 * s + 4;
        for (size_t r = starts[s]; r < starts[s + 1]; r++) {
            rows[r][1] = (float)(30 + 10 * rng_normal(&rng));
            rows[r][0] = (float)(rows[r][1] + voice + rng_normal(&rng));
        }
    }
    Scatter scatter;
    Error error;
    float directions[2][2];
    require(scatter_measure(&scatter, *rows, 2, (Classes){1000, starts}, &error));
    require(scatter_discriminate(&scatter, 0, 1, 2, *directions, &error));
    assert_near(scatter.mean[1], 30, 0.5);
    assert_near(fabsf(directions[0][0]), 4.0 / (4 + 1), 0.05);
    assert_near(directions[0][0] + directions[0][1], 0, 0.02);
    assert_near(hypotf(directions[1][0], directions[1][1]), 0, 0.01);
    scatter_destroy(&scatter);
}

/* Member m scores m / 100 in its supervector, and its sketch is the more alike the nearer m is
 * to 7. */
static void neighbours_are_picked_by_sketch_and_scored_whole(void **state)
{
    (void)state;
    const ProductKernels *kernels = product_kernels(isa_best());
    EmbeddedCohort cohort;
    Error error;
    int16_t storage[160];
    float embedding[160] = {[130] = 0.001F};
    for (size_t i = 0; i < 128; i++)
        embedding[i] = 1.0F / 128;
    const Probe probe = probe_of(kernels, embedding, 160, storage);
    require(embedded_cohort_init(&cohort, 20, 128, 32, &error));
    const Neighbourhood flat = embedded_cohort_measure(kernels, &cohort, 100, probe);
    assert_near(flat.deviation, NEIGHBOURS_LEAST_DEVIATION, 0);
    for (int m = 0; m < 20; m++) {
        for (size_t i = 0; i < 128; i++)
            embedding[i] = (float)m / 100;
        embedding[130] = (float)abs(m - 7) / -100;
        embedded_cohort_set(kernels, &cohort, m, embedding);
    }
    const Neighbourhood near = embedded_cohort_measure(kernels, &cohort, 3, probe);
    assert_near(near.mean, 0.07, 1.5e-3);
    assert_near(near.deviation, 0.01 * sqrt(2.0 / 3), 2e-4);

    cohort.natural = 14; /* the rest score 0.165, which is 0.079 above what is usual */
    const Neighbourhood raised = embedded_cohort_measure(kernels, &cohort, 3, probe);
    assert_near(raised.mean, 0.165 - 2 * near.deviation, 1.5e-3);
    assert_true(raised.deviation > 3 * near.deviation);
    embedded_cohort_destroy(&cohort);
}

/* The length of what a view makes of a bump in the log spectrum at one of 48 filters. */
static double response(const FrontEndPlan *plan, double filter)
{
    float cepstra[LANES * FEATURES_MAX] = {0};
    for (int c = 0; c < 28; c++)
        for (int b = 0; b < 48; b++)
            cepstra[c] += (float)(plan->cosine_weights[c][b] * exp(-pow(b - filter, 2) / 8));
    View view;
    float seen[LANES * VIEW_STRIDE];
    views_fit(plan, (FrameSet[TREATMENTS]){0}, TREATMENT_FLOORED, &view);
    view_project(&view, plan, cepstra, seen);
    return sqrtf(product_kernels(isa_best())->measure(seen, VIEW_STRIDE).squares);
}

static void a_view_sees_the_telephone_band_on_the_mel_scale(void **state)
{
    (void)state;
    static const char text[] = "[front_end]\nfeatures = cep0-27\nbands = 48\nband_scale = linear\n"
                               "low_hz = 60\nhigh_hz = 3900\n";
    Recipe recipe;
    Error error;
    require(recipe_parse(&recipe, (Span){(const uint8_t *)text, strlen(text)}, "text", &error));
    FrontEndPlan *plan = front_end_plan_new(&recipe.front_end, gate_builtin_weights(), &error);
    require(plan);
    const double at_600_hz = response(plan, 6);
    const double at_3100_hz = response(plan, 38);
    const double at_3800_hz = response(plan, 47);
    assert_true(at_600_hz > 1.3 * at_3100_hz && at_3100_hz > 10 * at_3800_hz);
    front_end_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(principal_directions_are_found_in_order),
        cmocka_unit_test(directions_past_the_rank_are_zero),
        cmocka_unit_test(discriminants_cancel_what_varies_within_a_speaker),
        cmocka_unit_test(neighbours_are_picked_by_sketch_and_scored_whole),
        cmocka_unit_test(a_view_sees_the_telephone_band_on_the_mel_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
