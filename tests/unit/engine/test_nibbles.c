/* Four-bit rows under every instruction set, against double precision. */
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/evidence/supervector/nibble_matrix.h"

enum {
    ROWS = 2 * NIBBLE_ROWS + 3,
    WIDTH = 33 * NIBBLE_UNIT
};

static int levels[ROWS][WIDTH];
static uint8_t packed[ROWS][WIDTH / 2];

/* Random levels, unless `only` is one. */
static void fill(Rng *rng, int only)
{
    memset(packed, 0, sizeof packed);
    for (size_t r = 0; r < ROWS; r++) {
        for (size_t i = 0; i < WIDTH; i++) {
            levels[r][i] = only ? only : (int)rng_below(rng, 16) - 8;
            nibble_put(packed[r], i, levels[r][i]);
        }
    }
}

static void dots_match(void **state)
{
    (void)state;
    Rng rng = rng_new(1, 0);
    fill(&rng, 0);
    int16_t vector[WIDTH];
    for (size_t i = 0; i < WIDTH; i++)
        vector[i] = (int16_t)rng_uniform(&rng, -DOT_MAX_VALUE, DOT_MAX_VALUE);
    const uint8_t *rows[ROWS];
    for (size_t r = 0; r < ROWS; r++)
        rows[r] = packed[r];
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        float products[ROWS];
        int8_t bytes[WIDTH];
        const NibbleKernels *kernels = nibble_kernels(isa);
        kernels->dots(rows, ROWS, kernels->coarsen(vector, WIDTH, bytes), products);
        for (size_t r = 0; r < ROWS; r++) {
            double expected = 0;
            for (size_t i = 0; i < WIDTH; i++)
                expected += levels[r][i] * COARSE_STEP *
                            fmin(floor((double)vector[i] / COARSE_STEP + 0.5), 127);
            assert_near(products[r], expected, 1);
        }
    }
}

static void the_largest_dot_does_not_overflow(void **state)
{
    (void)state;
    static uint8_t row[1 << 18];
    static int16_t vector[2 * sizeof row];
    static int8_t bytes[COUNT_OF(vector)];
    memset(row, 0x77, sizeof row);
    for (size_t i = 0; i < COUNT_OF(vector); i++)
        vector[i] = -DOT_MAX_VALUE;
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        float product;
        const NibbleKernels *kernels = nibble_kernels(isa);
        kernels->dots(&(const uint8_t *){row}, 1, kernels->coarsen(vector, COUNT_OF(vector), bytes),
                      &product);
        assert_near(product, -14.0 * (DOT_MAX_VALUE + 1) * sizeof row, 1e4);
    }
}

static void check_sum(const float *weights, size_t count)
{
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        float sum[WIDTH + 1];
        for (size_t i = 0; i <= WIDTH; i++)
            sum[i] = (float)i;
        nibble_kernels(isa)->add_rows(packed[0], weights, count, WIDTH, sum);
        for (size_t i = 0; i <= WIDTH; i++) {
            double expected = (double)i;
            for (size_t r = 0; i < WIDTH && r < count; r++)
                expected += (double)weights[r] * levels[r][i];
            assert_near(sum[i], expected, 0.01);
        }
    }
}

static void rows_are_added_with_their_weights(void **state)
{
    (void)state;
    Rng rng = rng_new(2, 0);
    const int kinds[] = {0, -8, 7};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        fill(&rng, kinds[kind]);
        for (size_t count = 1; count <= NIBBLE_ROWS; count++)
            check_sum((float[]){-25.5F, 3, 0, 0.1F, 25, -7.7F, 12, 1}, count);
        check_sum((float[]){2, 2, 2, 2, 2, 2, 2, 2}, NIBBLE_ROWS);
        check_sum((float[NIBBLE_ROWS]){0}, NIBBLE_ROWS);
    }
}

static NibbleMatrix stored_and_read(NibbleMatrix matrix)
{
    Writer writer = {0};
    nibble_matrix_write(&matrix, &writer);
    nibble_matrix_destroy(&matrix);
    Error error;
    Reader reader = {.rest = {writer.bytes, writer.size}};
    require(nibble_matrix_init(&matrix, ROWS, WIDTH, &error));
    nibble_matrix_read(&matrix, &reader);
    assert_true(reader_finish(&reader, &error));
    free(writer.bytes);
    return matrix;
}

/* Random directions are all but orthogonal. The first row is left empty. */
static void a_matrix_finds_and_removes_its_own_rows(void **state)
{
    (void)state;
    const ProductKernels *kernels = product_kernels(isa_best());
    Rng rng = rng_new(3, 0);
    Error error;
    NibbleMatrix matrix;
    require(nibble_matrix_init(&matrix, ROWS, WIDTH, &error));
    float vector[WIDTH] = {0};
    nibble_matrix_set(&matrix, 0, vector);
    for (size_t r = 1; r < ROWS; r++) {
        for (size_t i = 0; i < WIDTH; i++)
            vector[i] = (float)rng_normal(&rng);
        vector_set_norm(kernels, vector, WIDTH, 1);
        nibble_matrix_set(&matrix, r, vector);
    }
    matrix = stored_and_read(matrix);
    int16_t storage[WIDTH];
    const Probe probe = probe_of(kernels, vector, WIDTH, storage);
    float products[3];
    nibble_matrix_dots(&matrix, (size_t[]){ROWS - 1, 0, 5}, 3, probe, products);
    assert_near(products[0], 1, 1e-3);
    assert_near(products[1], 0, 0);
    assert_near(products[2], 0, 0.06);
    nibble_matrix_remove(&matrix, probe, vector);
    assert_near(kernels->measure(vector, WIDTH).squares, 0.012 + (double)ROWS / WIDTH, 0.004);
    nibble_matrix_destroy(&matrix);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dots_match),
        cmocka_unit_test(the_largest_dot_does_not_overflow),
        cmocka_unit_test(rows_are_added_with_their_weights),
        cmocka_unit_test(a_matrix_finds_and_removes_its_own_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
