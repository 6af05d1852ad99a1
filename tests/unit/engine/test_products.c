/* The byte product kernels of every instruction set, against double precision. */
#include "tests/unit/unit.h"

#include "common/base/rng.h"
#include "models/simd/products.h"

enum {
    MOST = 32768
};

static void dots_match_at_any_length(void **state)
{
    (void)state;
    int8_t row[MOST + 1];
    int16_t vector[MOST + 1];
    Rng rng = rng_new(1, 0);
    for (size_t i = 0; i <= MOST; i++) {
        row[i] = (int8_t)rng_next(&rng);
        vector[i] = (int16_t)rng_uniform(&rng, -DOT_MAX_VALUE, DOT_MAX_VALUE);
    }
    for (size_t units = 1; units * DOT_UNIT <= MOST; units = 2 * units + 1) {
        double expected = 0;
        for (size_t i = 1; i <= units * DOT_UNIT; i++)
            expected += row[i] * vector[i];
        for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++)
            assert_near(product_kernels(isa)->dot(row + 1, vector + 1, units * DOT_UNIT), expected,
                        50);
    }
}

static void the_largest_dot_does_not_overflow(void **state)
{
    (void)state;
    int8_t row[MOST];
    int16_t vector[MOST];
    for (size_t i = 0; i < MOST; i++) {
        row[i] = INT8_MIN;
        vector[i] = -DOT_MAX_VALUE;
    }
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++)
        assert_near(product_kernels(isa)->dot(row, vector, MOST), 128.0 * DOT_MAX_VALUE * MOST,
                    1e4);
}

static void check_rows(const ProductKernels *kernels, size_t count, size_t length)
{
    int8_t rows[7 * 80];
    float weights[7];
    float sum[81];
    Rng rng = rng_new(count, length);
    for (size_t i = 0; i < count * length; i++)
        rows[i] = (int8_t)rng_next(&rng);
    for (size_t r = 0; r < count; r++)
        weights[r] = (float)rng_normal(&rng);
    for (size_t i = 0; i <= length; i++)
        sum[i] = (float)i;
    kernels->add_rows(rows, weights, count, length, sum);
    for (size_t i = 0; i <= length; i++) {
        double expected = (double)i;
        for (size_t r = 0; i < length && r < count; r++)
            expected += (double)weights[r] * rows[r * length + i];
        assert_near(sum[i], expected, 1e-3);
    }
}

static void rows_are_added_with_their_weights(void **state)
{
    (void)state;
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++)
        for (size_t count = 1; count <= 7; count += 3)
            for (size_t length = LANES; length <= 80; length += 32)
                check_rows(product_kernels(isa), count, length);
}

static void values_are_measured_and_rounded(void **state)
{
    (void)state;
    float values[48];
    double squares = 0;
    Rng rng = rng_new(2, 0);
    for (size_t i = 0; i < 48; i++) {
        values[i] = i == 37 ? -9 : (float)rng_normal(&rng);
        squares += values[i] * values[i];
    }
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        const Extent extent = product_kernels(isa)->measure(values, 48);
        assert_near(extent.squares, squares, 1e-3);
        assert_near(extent.peak, 9, 0);
        int16_t whole[48];
        product_kernels(isa)->narrow(values, 48, 900, whole);
        for (size_t i = 0; i < 48; i++)
            assert_near(whole[i], 900.0 * values[i], 0.501);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dots_match_at_any_length),
        cmocka_unit_test(the_largest_dot_does_not_overflow),
        cmocka_unit_test(rows_are_added_with_their_weights),
        cmocka_unit_test(values_are_measured_and_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
