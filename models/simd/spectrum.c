#include "models/simd/spectrum.h"

#include <stdbool.h>

#include "models/simd/transpose.h"
#include "models/simd/vector.h"

enum {
    WEIGH_TILE = 8 / VECTORS /* rows at a time: eight sums keep the multipliers busy */
};

typedef struct {
    Floats re, im;
} Complex;

static void remove_mean(Lanes *frames, size_t length, Lanes *power)
{
    Floats sum[VECTORS] = {0};
    Floats squares[VECTORS] = {0};
    for (size_t i = 0; i < length; i++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            sum[v] += load(frames[i].lane + v * WIDTH);
    }
    for (size_t i = 0; i < length; i++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const Floats centred = load(frames[i].lane + v * WIDTH) - sum[v] / (float)length;
            store(frames[i].lane + v * WIDTH, centred);
            squares[v] += centred * centred;
        }
    }
    for (int v = 0; v < VECTORS; v++)
        store(power->lane + v * WIDTH, squares[v] / (float)length);
}

static void cut(const int16_t *samples, size_t hop, size_t length, Lanes *frames, Lanes *power)
{
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        for (size_t i = 0; i < length; i += WIDTH) {
            Floats square[WIDTH];
            UNROLL
            for (size_t j = 0; j < WIDTH; j++)
                square[j] = load_shorts_as_floats(samples + (lane + j) * hop + i);
            transpose(square);
            UNROLL
            for (size_t j = 0; j < WIDTH; j++)
                if (i + j < length)
                    store(frames[i + j].lane + lane, square[j]);
        }
    }
    remove_mean(frames, length, power);
}

static void taper(const Lanes *in, size_t length, float pre_emphasis, const float *window,
                  Lanes *out)
{
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Floats previous = load(in[0].lane + lane);
        for (size_t i = 0; i < length; i++) {
            const Floats sample = load(in[i].lane + lane);
            store(out[i].lane + lane, (sample - pre_emphasis * previous) * window[i]);
            previous = sample;
        }
    }
}

INLINE Complex rotate(const FftPlan *plan, size_t turn, Complex z)
{
    const float c = plan->cosine[turn];
    const float s = plan->sine[turn];
    return (Complex){z.re * c - z.im * s, z.re * s + z.im * c};
}

/* A four-point transform of a, b, c, d, written to out[0], out[step], ... */
INLINE void butterfly(Complex a, Complex b, Complex c, Complex d, Complex *out, size_t step)
{
    const Complex even_sum = {a.re + c.re, a.im + c.im};
    const Complex even_gap = {a.re - c.re, a.im - c.im};
    const Complex odd_sum = {b.re + d.re, b.im + d.im};
    const Complex odd_gap = {b.re - d.re, b.im - d.im};
    out[0] = (Complex){even_sum.re + odd_sum.re, even_sum.im + odd_sum.im};
    out[step] = (Complex){even_gap.re + odd_gap.im, even_gap.im - odd_gap.re};
    out[2 * step] = (Complex){even_sum.re - odd_sum.re, even_sum.im - odd_sum.im};
    out[3 * step] = (Complex){even_gap.re - odd_gap.im, even_gap.im + odd_gap.re};
}

/* Samples 2i and 2i + 1 as one complex number. */
INLINE Complex sample_pair(const Lanes *frames, size_t length, size_t lane, size_t i)
{
    return (Complex){2 * i < length ? load(frames[2 * i].lane + lane) : splat(0),
                     2 * i + 1 < length ? load(frames[2 * i + 1].lane + lane) : splat(0)};
}

/* The complex transform of half the size, by decimation in time: radix 4, and radix 2 for the last
 * stage if one is left. In bit-reversed order the middle two inputs of a butterfly are swapped. */
static void transform_pairs(const FftPlan *plan, const Lanes *frames, size_t length, size_t lane,
                            Complex *z)
{
    const size_t n = plan->size / 2;
    for (size_t i = 0; i < n; i += 4) {
        const size_t at = plan->reversed[i];
        butterfly(sample_pair(frames, length, lane, at),
                  sample_pair(frames, length, lane, at + n / 4),
                  sample_pair(frames, length, lane, at + n / 2),
                  sample_pair(frames, length, lane, at + 3 * n / 4), z + i, 1);
    }
    size_t step = 4;
    for (; 4 * step <= n; step *= 4) {
        const size_t unit = plan->size / (4 * step);
        for (Complex *group = z; group < z + n; group += 4 * step)
            for (size_t k = 0; k < step; k++)
                butterfly(group[k], rotate(plan, k * unit, group[k + 2 * step]),
                          rotate(plan, 2 * k * unit, group[k + step]),
                          rotate(plan, 3 * k * unit, group[k + 3 * step]), group + k, step);
    }
    for (size_t k = 0; step < n && k < step; k++) {
        const Complex a = z[k];
        const Complex b = rotate(plan, 2 * k, z[k + step]);
        z[k] = (Complex){a.re + b.re, a.im + b.im};
        z[k + step] = (Complex){a.re - b.re, a.im - b.im};
    }
}

/* With Z the transform of the pairs, the even samples' spectrum is E = (Z[k] + Z*[n - k]) / 2, the
 * odd ones' is O = (Z[k] - Z*[n - k]) / 2i, and bins k and n - k have magnitudes |E +- w^k O|. */
static void power(const FftPlan *plan, const Lanes *frames, size_t length, Lanes *out)
{
    const size_t n = plan->size / 2;
    Complex z[FFT_MAX_SIZE / 2];
    if (n < 4)
        __builtin_unreachable();
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        transform_pairs(plan, frames, length, lane, z);
        for (size_t k = 0; k <= n / 2; k++) {
            const Complex a = z[k];
            const Complex b = z[(n - k) & (n - 1)];
            const Complex even = {a.re + b.re, a.im - b.im};
            const Complex odd = rotate(plan, k, (Complex){a.im + b.im, b.re - a.re});
            const Complex low = {even.re + odd.re, even.im + odd.im};
            const Complex high = {even.re - odd.re, even.im - odd.im};
            store(out[k].lane + lane, 0.25F * (low.re * low.re + low.im * low.im));
            store(out[n - k].lane + lane, 0.25F * (high.re * high.re + high.im * high.im));
        }
    }
}

/* The rows must cover the same inputs. */
INLINE void weigh_tile(const BandRow *rows, size_t row_count, const Lanes *in, Lanes *out)
{
    Floats sums[WEIGH_TILE][VECTORS] = {0};
    in += rows->first;
    for (size_t i = 0; i < rows->count; i++) {
        UNROLL
        for (size_t r = 0; r < row_count; r++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                sums[r][v] += rows[r].weights[i] * load(in[i].lane + v * WIDTH);
        }
    }
    UNROLL
    for (size_t r = 0; r < row_count; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            store(out[r].lane + v * WIDTH, sums[r][v]);
    }
}

INLINE bool make_a_tile(const BandRow *rows, size_t row_count)
{
    bool alike = row_count >= WEIGH_TILE;
    for (size_t r = 1; alike && r < WEIGH_TILE; r++)
        alike = rows[r].first == rows->first && rows[r].count == rows->count;
    return alike;
}

static void weigh(const BandRow *rows, size_t row_count, const Lanes *in, Lanes *out)
{
    for (size_t r = 0; r < row_count;) {
        if (make_a_tile(rows + r, row_count - r)) {
            weigh_tile(rows + r, WEIGH_TILE, in, out + r);
            r += WEIGH_TILE;
        } else {
            weigh_tile(rows + r, 1, in, out + r);
            r++;
        }
    }
}

static void log_values(Lanes *values, size_t count, const Lanes *floor)
{
    for (size_t i = 0; i < count; i++)
        for (size_t lane = 0; lane < LANES; lane += WIDTH)
            store(values[i].lane + lane,
                  logarithm(load(values[i].lane + lane) + load(floor->lane + lane)));
}

/* Transposes LANES by LANES floats. */
INLINE void transpose_tile(const float *from, size_t from_stride, float *to, size_t to_stride)
{
    for (size_t row = 0; row < LANES; row += WIDTH) {
        for (size_t column = 0; column < LANES; column += WIDTH) {
            Floats square[WIDTH];
            UNROLL
            for (size_t j = 0; j < WIDTH; j++)
                square[j] = load(from + (row + j) * from_stride + column);
            transpose(square);
            UNROLL
            for (size_t j = 0; j < WIDTH; j++)
                store(to + (column + j) * to_stride + row, square[j]);
        }
    }
}

static void to_rows(const Lanes *values, size_t count, float *rows, size_t stride)
{
    for (size_t i = 0; i < count; i += LANES)
        transpose_tile((const float *)(values + i), LANES, rows + i, stride);
}

static void from_rows(const float *rows, size_t stride, size_t count, Lanes *values)
{
    for (size_t i = 0; i < count; i += LANES)
        transpose_tile(rows + i, stride, (float *)(values + i), LANES);
}

const SpectrumKernels ISA_TABLE(spectrum_kernels) = {
    .cut = cut,
    .taper = taper,
    .power = power,
    .weigh = weigh,
    .log = log_values,
    .to_rows = to_rows,
    .from_rows = from_rows,
};
