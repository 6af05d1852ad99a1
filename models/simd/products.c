#include "models/simd/products.h"

#include "models/simd/vector.h"

enum {
    EXACT_LENGTH = 4096, /* the products that 32-bit lanes can sum */
    AHEAD_BYTES = 1536
};

static float dot(const int8_t *row, const int16_t *vector, size_t length)
{
    Floats total = {0};
    for (size_t first = 0; first < length; first += EXACT_LENGTH) {
        const size_t end = length - first < EXACT_LENGTH ? length : first + EXACT_LENGTH;
        Ints sums = {0};
        for (size_t unit = first; unit < end; unit += DOT_UNIT) {
            prefetch(row, unit + AHEAD_BYTES);
            UNROLL
            for (size_t i = 0; i < DOT_UNIT; i += 2 * WIDTH) {
                Shorts values;
                memcpy(&values, vector + unit + i, sizeof values);
                sums += multiply_pairs(load_bytes(row + unit + i), values);
            }
        }
        total += __builtin_convertvector(sums, Floats);
    }
    return lane_sum(total);
}

INLINE Floats load_bytes_as_floats(const int8_t *from)
{
#if WIDTH == 16
    const Ints wide = (Ints)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)from));
#elif WIDTH == 8
    const Ints wide = (Ints)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)from));
#else
    const Ints wide = {from[0], from[1], from[2], from[3]};
#endif
    return __builtin_convertvector(wide, Floats);
}

/* Adds to `vectors` vectors of the sum. */
INLINE void add_strip(size_t vectors, const int8_t *rows, const float *restrict weights,
                      size_t count, size_t length, float *restrict sum)
{
    Floats sums[2 * VECTORS];
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        sums[v] = load(sum + v * WIDTH);
    for (size_t r = 0; r < count; r++) {
        prefetch(rows, r * length + AHEAD_BYTES);
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] += weights[r] * load_bytes_as_floats(rows + r * length + v * WIDTH);
    }
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        store(sum + v * WIDTH, sums[v]);
}

INLINE void add_some_rows(const int8_t *rows, const float *weights, size_t count, size_t length,
                          float *sum)
{
    size_t i = 0;
    for (; i + 2 * LANES <= length; i += 2 * LANES)
        add_strip(2 * VECTORS, rows + i, weights, count, length, sum + i);
    if (i < length)
        add_strip(VECTORS, rows + i, weights, count, length, sum + i);
}

static void add_rows(const int8_t *rows, const float *weights, size_t count, size_t length,
                     float *sum)
{
    /* One long row is spelt out, so that its loop over rows goes away. */
    if (count == 1)
        add_some_rows(rows, weights, 1, length, sum);
    else
        add_some_rows(rows, weights, count, length, sum);
}

static Extent measure(const float *values, size_t length)
{
    Floats sums[VECTORS] = {0};
    Floats highs[VECTORS] = {0};
    for (size_t i = 0; i < length; i += LANES) {
        UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            const Floats x = load(values + i + v * WIDTH);
            sums[v] += x * x;
            highs[v] = maximum(highs[v], maximum(x, -x));
        }
    }
    Floats squares = {0};
    Floats peaks = {0};
    for (size_t v = 0; v < VECTORS; v++) {
        squares += sums[v];
        peaks = maximum(peaks, highs[v]);
    }
    Extent extent = {lane_sum(squares), 0};
    for (int i = 0; i < WIDTH; i++)
        extent.peak = peaks[i] > extent.peak ? peaks[i] : extent.peak;
    return extent;
}

static void narrow(const float *values, size_t length, float gain, int16_t *out)
{
    typedef int16_t Halves __attribute__((vector_size(2 * WIDTH)));
    const Floats rounder = splat(0x1.8p23F); /* adding it leaves a whole number in the low bits */
    for (size_t i = 0; i < length; i += WIDTH) {
        const Halves whole =
            __builtin_convertvector((Ints)(load(values + i) * gain + rounder), Halves);
        memcpy(out + i, &whole, sizeof whole);
    }
}

const ProductKernels ISA_TABLE(product_kernels) = {
    .dot = dot,
    .add_rows = add_rows,
    .measure = measure,
    .narrow = narrow,
};
