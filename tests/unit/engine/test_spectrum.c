#include "tests/unit/unit.h"

#include <complex.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/simd/spectrum.h"

enum {
    HOP = 37,
    SAMPLES = LANES * HOP + FFT_MAX_SIZE
};

static void check_power(const SpectrumKernels *kernels, const int16_t *samples, size_t size,
                        size_t length)
{
    static Lanes frames[FFT_MAX_SIZE], power[FFT_MAX_SIZE / 2 + 1];
    static float window[FFT_MAX_SIZE];
    FftPlan plan;
    Lanes energy;
    fft_plan_init(&plan, size);
    for (size_t i = 0; i < length; i++)
        window[i] = 1.0F / (float)(1 + i % 3);
    kernels->cut(samples, HOP, length, frames, &energy);
    kernels->taper(frames, length, 0.5F, window, frames);
    kernels->power(&plan, frames, length, power);

    for (size_t lane = 0; lane < LANES; lane++) {
        const int16_t *x = samples + lane * HOP;
        double mean = 0, square = 0;
        for (size_t i = 0; i < length; i++)
            mean += x[i] / (double)length;
        for (size_t i = 0; i < length; i++)
            square += (x[i] - mean) * (x[i] - mean) / (double)length;
        assert_near(energy.lane[lane], square, 1e-5 * square);
        for (size_t k = lane % 4; k <= size / 2; k += 4) {
            double complex sum = 0;
            for (size_t i = 0; i < length; i++)
                sum += (x[i] - mean - 0.5 * (x[i ? i - 1 : 0] - mean)) * window[i] *
                       cexp(-2 * M_PI * I * (double)(k * i) / (double)size);
            assert_near(sqrt((double)power[k].lane[lane]), cabs(sum), 1e-5 * sqrt(square * length));
        }
    }
}

static void power_matches_a_plain_transform(void **state)
{
    (void)state;
    int16_t samples[SAMPLES];
    Rng rng = rng_new(1, 0);
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = (int16_t)rng_uniform(&rng, -20000, 32767);
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++)
        for (size_t size = 16; size <= FFT_MAX_SIZE; size *= 2)
            check_power(spectrum_kernels(isa), samples, size, size == 256 ? size : size - 5);
}

static void weighing_and_logarithms_match_doubles(void **state)
{
    (void)state;
    const float weights[] = {0.25F, 2, 0.5F, 3, 1, 7, 0.125F};
    BandRow rows[22] = {{0, 1, weights}, {2, 3, weights}, {4, 0, weights}};
    for (size_t r = 3; r < COUNT_OF(rows); r++) /* runs that cover the same inputs */
        rows[r] = (BandRow){r / 12, 3, weights + r % 5};
    Lanes in[5], out[COUNT_OF(rows)], floor;
    Rng rng = rng_new(2, 0);
    for (size_t lane = 0; lane < LANES; lane++) {
        floor.lane[lane] = 1e-9F;
        for (size_t i = 0; i < 5; i++)
            in[i].lane[lane] = (float)exp(rng_uniform(&rng, -25, 25));
    }
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        spectrum_kernels(isa)->weigh(rows, COUNT_OF(rows), in, out);
        spectrum_kernels(isa)->log(out, COUNT_OF(rows), &floor);
        for (size_t r = 0; r < COUNT_OF(rows); r++) {
            for (size_t lane = 0; lane < LANES; lane++) {
                double sum = 1e-9;
                for (size_t i = 0; i < rows[r].count; i++)
                    sum += (double)rows[r].weights[i] * in[rows[r].first + i].lane[lane];
                assert_near(out[r].lane[lane], log(sum), 5e-6);
            }
        }
    }
}

static void rows_and_lanes_convert_both_ways(void **state)
{
    (void)state;
    enum {
        COUNT = 32,
        STRIDE = 48
    };
    Lanes values[COUNT], back[COUNT];
    float rows[LANES * STRIDE];
    for (size_t i = 0; i < (size_t)COUNT * LANES; i++)
        values[i / LANES].lane[i % LANES] = (float)i;
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        spectrum_kernels(isa)->to_rows(values, COUNT, rows, STRIDE);
        for (size_t i = 0; i < (size_t)COUNT * LANES; i++)
            assert_near(rows[i % LANES * STRIDE + i / LANES], (double)i, 0);
        spectrum_kernels(isa)->from_rows(rows, STRIDE, COUNT, back);
        assert_memory_equal(values, back, sizeof values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(power_matches_a_plain_transform),
        cmocka_unit_test(weighing_and_logarithms_match_doubles),
        cmocka_unit_test(rows_and_lanes_convert_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
