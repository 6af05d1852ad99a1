/* The supervector scorer's algebra, on data with a planted answer. */
#include "tests/unit/unit.h"

#include <string.h>

#include "models/speaker/supervector/neighbours.h"
#include "models/train/supervector/bands.h"
#include "models/train/supervector/scatter.h"
#include "models/train/supervector/subspace.h"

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

/* Member m scores m / 100 in its first value, and its sketch is the more alike the nearer m is
 * to 7. */
static void neighbours_are_picked_by_sketch_and_scored_whole(void **state)
{
    (void)state;
    const ProductKernels *kernels = product_kernels(isa_best());
    ByteMatrix cohort;
    Error error;
    int16_t storage[64];
    require(byte_matrix_init(&cohort, 20, 64, &error));
    const Probe probe = probe_of(kernels, (const float[64]){1, [40] = 0.001F}, 64, storage);
    const Neighbourhood flat = neighbours_measure(kernels, &cohort, 32, 100, probe);
    assert_near(flat.deviation, NEIGHBOURS_LEAST_DEVIATION, 0);
    for (int m = 0; m < 20; m++)
        byte_matrix_set(kernels, &cohort, m,
                        (const float[64]){(float)m / 100, [40] = (float)abs(m - 7) / -100});
    const Neighbourhood near = neighbours_measure(kernels, &cohort, 32, 3, probe);
    assert_near(near.mean, 0.07, 2e-4);
    assert_near(near.deviation, 0.01 * sqrt(2.0 / 3), 2e-4);
    byte_matrix_destroy(&cohort);
}

/* The length of what a view makes of a bump in the log spectrum at one of 48 filters. */
static double response(const FrontEndPlan *plan, size_t band, double filter)
{
    float cepstra[FEATURES_MAX] = {0};
    for (int c = 0; c < 28; c++)
        for (int b = 0; b < 48; b++)
            cepstra[c] += (float)(plan->cosine_weights[c][b] * exp(-pow(b - filter, 2) / 8));
    View view;
    float seen[LANES * VIEW_STRIDE];
    bands_view(plan, band, &view);
    view_project(&view, plan, cepstra, 1, seen);
    return sqrtf(product_kernels(isa_best())->measure(seen, VIEW_STRIDE).squares);
}

static void a_view_sees_its_own_band_only(void **state)
{
    (void)state;
    static const char text[] = "[front_end]\nfeatures = cep0-27\nbands = 48\nband_scale = linear\n"
                               "low_hz = 60\nhigh_hz = 3900\n";
    Recipe recipe;
    Error error;
    require(recipe_parse(&recipe, (Span){(const uint8_t *)text, strlen(text)}, "text", &error));
    FrontEndPlan *plan = front_end_plan_new(&recipe.front_end, gate_builtin_weights(), &error);
    require(plan);
    const double low = 3;   /* 370 Hz */
    const double high = 38; /* 3100 Hz */
    assert_true(response(plan, 1, low) > 1 && response(plan, 1, high) < 0.05);
    assert_true(response(plan, 2, high) > 1 && response(plan, 2, low) < 0.05);
    assert_true(response(plan, 0, low) > response(plan, 0, high));
    front_end_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(principal_directions_are_found_in_order),
        cmocka_unit_test(directions_past_the_rank_are_zero),
        cmocka_unit_test(discriminants_cancel_what_varies_within_a_speaker),
        cmocka_unit_test(neighbours_are_picked_by_sketch_and_scored_whole),
        cmocka_unit_test(a_view_sees_its_own_band_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
