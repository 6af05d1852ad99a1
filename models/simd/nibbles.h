/* Products with long rows of four-bit values, from -8 to 7. Reading the rows from memory is most of
 * a product's time, so these take about half that of bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/simd/products.h"

/* A row is a whole number of units, whatever the instruction set. A unit is NIBBLE_WORDS
 * little-endian words of 16 bits, and its value i is nibble i / NIBBLE_WORDS of word
 * i % NIBBLE_WORDS, in two's complement. */
enum {
    NIBBLE_WORDS = 2 * LANES,
    NIBBLE_UNIT = 4 * NIBBLE_WORDS,
    NIBBLE_ROWS = 8, /* taken at once */
    COARSE_STEP = (DOT_MAX_VALUE + 1) / 128
};

/* A vector in bytes, which multiply twice as fast and are still far finer than a row. */
typedef struct {
    const int8_t *bytes;
    size_t length;
    int32_t sum;
} CoarseVector;

/* Lengths count values, and are multiples of NIBBLE_UNIT up to 2^19. */
typedef struct {
    /* Rounds values within DOT_MAX_VALUE to multiples of COARSE_STEP, into `length` bytes. */
    CoarseVector (*coarsen)(const int16_t *vector, size_t length, int8_t *bytes);

    /* out[r] = rows[r] . vector */
    void (*dots)(const uint8_t *const *rows, size_t count, CoarseVector vector, float *out);

    /* Adds weights[r] times row r to `sum`, for up to NIBBLE_ROWS adjacent rows. The weights are
     * rounded to a 255th of the largest. */
    void (*add_rows)(const uint8_t *rows, const float *weights, size_t count, size_t length,
                     float *sum);
} NibbleKernels;

ISA_TABLES(NibbleKernels, nibble_kernels)

/* The row must have been zeroed. */
static inline void nibble_put(uint8_t *row, size_t index, int value)
{
    const size_t place = index % NIBBLE_UNIT / NIBBLE_WORDS;
    row[index / NIBBLE_UNIT * (NIBBLE_UNIT / 2) + index % NIBBLE_WORDS * 2 + place / 2] |=
        (uint8_t)((value & 15) << place % 2 * 4);
}
