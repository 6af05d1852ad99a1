#include "models/simd/products.h"

#include "models/simd/vector.h"

enum {
    EXACT_LENGTH = 4096, /* the products that 32-bit lanes can sum */
    AHEAD_BYTES = 512
};

INLINE void dot_tile(size_t count, const int8_t *const *rows, const int16_t *vector, size_t length,
                     float *out)
{
    Floats totals[DOT_ROWS] = {0};
    for (size_t first = 0; first < length; first += EXACT_LENGTH) {
        const size_t end = length - first < EXACT_LENGTH ? length : first + EXACT_LENGTH;
        Ints sums[DOT_ROWS] = {0};
        for (size_t unit = first; unit < end; unit += DOT_UNIT) {
            UNROLL
            for (size_t r = 0; r < count; r++) {
                prefetch(rows[r], unit + AHEAD_BYTES);
                UNROLL
                for (size_t i = unit; i < unit + DOT_UNIT; i += 2 * WIDTH) {
                    Shorts values;
                    memcpy(&values, vector + i, sizeof values);
                    sums[r] += multiply_pairs(load_bytes(rows[r] + i), values);
                }
            }
        }
        UNROLL
        for (size_t r = 0; r < count; r++)
            totals[r] += __builtin_convertvector(sums[r], Floats);
    }
    for (size_t r = 0; r < count; r++)
        out[r] = lane_sum(totals[r]);
}

static float dot(const int8_t *row, const int16_t *vector, size_t length)
{
    float product;
    dot_tile(1, &row, vector, length, &product);
    return product;
}

static void dots(const int8_t *const *rows, size_t count, const int16_t *vector, size_t length,
                 float *out)
{
    size_t r = 0;
    for (; r + DOT_ROWS <= count; r += DOT_ROWS)
        dot_tile(DOT_ROWS, rows + r, vector, length, out + r);
    for (; r < count; r++)
        out[r] = dot(rows[r], vector, length);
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

INLINE void add_some_rows(const int8_t *rows, const float *restrict weights, size_t count,
                          size_t length, float *restrict sum)
{
    for (size_t i = 0; i < length; i += LANES) {
        Floats sums[VECTORS];
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            sums[v] = load(sum + i + v * WIDTH);
        UNROLL
        for (size_t r = 0; r < count; r++) {
            if (count == DOT_ROWS) /* the next rows arrive while these are added */
                prefetch(rows, (count + r) * length + i);
            UNROLL
            for (size_t v = 0; v < VECTORS; v++)
                sums[v] += weights[r] * load_bytes_as_floats(rows + r * length + i + v * WIDTH);
        }
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            store(sum + i + v * WIDTH, sums[v]);
    }
}

static void add_rows(const int8_t *rows, const float *weights, size_t count, size_t length,
                     float *sum)
{
    /* The usual counts of long rows are spelt out, so that the loop over rows goes away. */
    if (count == 1)
        add_some_rows(rows, weights, 1, length, sum);
    else if (count == DOT_ROWS)
        add_some_rows(rows, weights, DOT_ROWS, length, sum);
    else
        add_some_rows(rows, weights, count, length, sum);
}

static Extent measure(const float *values, size_t length)
{
    Floats squares = {0};
    Floats peaks = {0};
    for (size_t i = 0; i < length; i += WIDTH) {
        const Floats x = load(values + i);
        squares += x * x;
        peaks = maximum(peaks, maximum(x, -x));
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
    .dots = dots,
    .add_rows = add_rows,
    .measure = measure,
    .narrow = narrow,
};
