#include "models/simd/nibbles.h"

#include <math.h>

#include "models/simd/vector.h"

enum {
    UNIT_BYTES = NIBBLE_UNIT / 2,
    PLACES = 4,       /* nibbles in a word */
    WEIGHT_MAX = 255, /* so that 16 bits hold the sum of NIBBLE_ROWS products */
    AHEAD_BYTES = 1024
};

typedef uint16_t Words __attribute__((vector_size(4 * WIDTH)));

INLINE Words load_words(const void *from)
{
    Words words;
    memcpy(&words, from, sizeof words);
    return words;
}

INLINE int8_t to_byte(int16_t value)
{
    const int16_t steps = (int16_t)((value + COARSE_STEP / 2) >> __builtin_ctz(COARSE_STEP));
    return (int8_t)(steps < INT8_MAX ? steps : INT8_MAX);
}

/* The first half of a unit's bytes meets the low nibbles of a row's, and the second the high. */
static CoarseVector coarsen(const int16_t *restrict vector, size_t length, int8_t *restrict bytes)
{
    int32_t sum = 0;
    for (size_t unit = 0; unit < length; unit += NIBBLE_UNIT) {
        for (size_t half = 0; half < 2; half++) {
            const int16_t *from = vector + unit + half * NIBBLE_WORDS;
            int8_t *to = bytes + unit + half * UNIT_BYTES;
            for (size_t word = 0; word < NIBBLE_WORDS; word++) {
                to[2 * word] = to_byte(from[word]);
                to[2 * word + 1] = to_byte(from[2 * NIBBLE_WORDS + word]);
            }
        }
    }
    for (size_t i = 0; i < length; i++)
        sum += bytes[i];
    return (CoarseVector){bytes, length, sum};
}

/* Multiplies unsigned bytes by signed ones, and adds each adjacent pair of products. */
INLINE Shorts multiply_byte_pairs(Words a, Words b)
{
#if WIDTH > 4
    return (Shorts)X86(maddubs_epi16)((Register)a, (Register)b);
#else
    return (Shorts)(a & 0xFF) * ((Shorts)(b << 8) >> 8) + (Shorts)(a >> 8) * ((Shorts)b >> 8);
#endif
}

/* With 8 added to each of the row's values. */
INLINE Ints dot_unit(const uint8_t *unit, const int8_t *vector)
{
    prefetch(unit, AHEAD_BYTES);
    Shorts sums = {0};
    UNROLL
    for (size_t i = 0; i < UNIT_BYTES; i += sizeof(Words)) {
        const Words words = load_words(unit + i) ^ 0x8888;
        sums += multiply_byte_pairs(words & 0x0F0F, load_words(vector + i)) +
                multiply_byte_pairs(words >> 4 & 0x0F0F, load_words(vector + UNIT_BYTES + i));
    }
    return multiply_pairs(sums, (Shorts){0} + 1);
}

INLINE void dot_tile(size_t count, const uint8_t *const *rows, CoarseVector vector, float *out)
{
    Ints sums[NIBBLE_ROWS] = {0};
    for (size_t i = 0; i < vector.length; i += NIBBLE_UNIT) {
        UNROLL
        for (size_t r = 0; r < count; r++)
            sums[r] += dot_unit(rows[r] + i / 2, vector.bytes + i);
    }
    UNROLL
    for (size_t r = 0; r < count; r++) {
        int32_t total = -8 * vector.sum;
        for (int lane = 0; lane < WIDTH; lane++)
            total += sums[r][lane];
        out[r] = (float)total * COARSE_STEP;
    }
}

static void dots(const uint8_t *const *rows, size_t count, CoarseVector vector, float *out)
{
    size_t r = 0;
    for (; r + NIBBLE_ROWS <= count; r += NIBBLE_ROWS)
        dot_tile(NIBBLE_ROWS, rows + r, vector, out + r);
    for (; r < count; r++)
        dot_tile(1, rows + r, vector, out + r);
}

typedef struct {
    Words whole[NIBBLE_ROWS];
    Words offset; /* what adding 8 to every value adds to a sum */
    float step;
} Weights;

static Weights round_weights(const float *weights, size_t count)
{
    float peak = 1e-30F;
    for (size_t r = 0; r < count; r++)
        peak = fabsf(weights[r]) > peak ? fabsf(weights[r]) : peak;
    Weights rounded = {.step = peak / WEIGHT_MAX};
    for (size_t r = 0; r < count; r++) {
        rounded.whole[r] += (uint16_t)lrintf(weights[r] / rounded.step);
        rounded.offset += 8 * rounded.whole[r];
    }
    return rounded;
}

/* With 8 added to its values, a word shifted down to one nibble is that nibble plus 16 times the
 * word shifted to the next. The same holds for weighted sums, modulo 2^16, so nothing is masked. */
INLINE void add_words(const uint8_t *first, size_t row_bytes, size_t count, const Weights *weights,
                      float *sum)
{
    Words shifted[PLACES + 1] = {0};
    UNROLL
    for (size_t r = 0; r < count; r++) {
        const Words words = load_words(first + r * row_bytes) ^ 0x8888;
        prefetch(first, (count + r) * row_bytes); /* the next rows arrive meanwhile */
        UNROLL
        for (int place = 0; place < PLACES; place++)
            shifted[place] += (words >> 4 * place) * weights->whole[r];
    }
    UNROLL
    for (size_t place = 0; place < PLACES; place++) {
        const Words words = shifted[place] - (shifted[place + 1] << 4) - weights->offset;
        int16_t values[2 * WIDTH];
        memcpy(values, &words, sizeof values);
        UNROLL
        for (size_t i = 0; i < 2 * WIDTH; i += WIDTH) {
            float *to = sum + place * NIBBLE_WORDS + i;
            store(to, load(to) + weights->step * load_shorts_as_floats(values + i));
        }
    }
}

INLINE void add_some_rows(const uint8_t *rows, const Weights *weights, size_t count, size_t length,
                          float *restrict sum)
{
    for (size_t i = 0; i < length; i += NIBBLE_UNIT)
        for (size_t word = 0; word < NIBBLE_WORDS; word += 2 * WIDTH)
            add_words(rows + i / 2 + 2 * word, length / 2, count, weights, sum + i + word);
}

static void add_rows(const uint8_t *rows, const float *weights, size_t count, size_t length,
                     float *sum)
{
    const Weights rounded = round_weights(weights, count);
    if (count == NIBBLE_ROWS) /* spelt out, so that the loop over rows goes away */
        add_some_rows(rows, &rounded, NIBBLE_ROWS, length, sum);
    else
        add_some_rows(rows, &rounded, count, length, sum);
}

const NibbleKernels ISA_TABLE(nibble_kernels) = {
    .coarsen = coarsen, .dots = dots, .add_rows = add_rows};
