#include "models/simd/gaussians.h"

#include <math.h>

#include "models/simd/transpose.h"
#include "models/simd/vector.h"

/* Eight sums at a time hide the latency of a multiply-add and still fit in registers. */
enum {
    TILE = 8 / VECTORS
};

static void expand(const float *rows, size_t stride, size_t count, size_t dimensions, float *terms,
                   size_t term_count)
{
    const size_t length = term_stride(term_count);
    for (size_t f = 0; f < LANES; f++, terms += length) {
        const float *restrict row = rows + (f < count ? f : count - 1) * stride;
        float *restrict out = terms;
        for (size_t d = length - LANES; d < length; d += WIDTH)
            store(out + d, splat(0));
        for (size_t d = 0; d < dimensions; d++) {
            out[d] = row[d];
            out[dimensions + d] = row[d] * row[d];
        }
        out[2 * dimensions] = 1;
    }
}

/* Scores frames[i] against blocks[i] for each i below `size`. Once inlined, a pointer that is the
 * same for all i is loaded once. */
INLINE void score_tile(int size, const Lanes *const *blocks, const float *const *frames,
                       size_t term_count, Lanes *out, size_t out_step)
{
    Floats sums[TILE][VECTORS] = {0};
    for (size_t t = 0; t < term_count; t++) {
        UNROLL
        for (int i = 0; i < size; i++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                sums[i][v] += frames[i][t] * load(blocks[i][t].lane + v * WIDTH);
        }
    }
    UNROLL
    for (int i = 0; i < size; i++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            store(out[(size_t)i * out_step].lane + v * WIDTH, sums[i][v]);
    }
}

static void score_all(const Lanes *blocks, size_t block_count, const float *terms,
                      size_t term_count, Lanes *out)
{
    for (size_t b = 0; b < block_count; b++) {
        for (size_t f = 0; f < LANES; f += TILE) {
            const Lanes *tile_blocks[TILE];
            const float *tile_frames[TILE];
            UNROLL
            for (size_t i = 0; i < TILE; i++) {
                tile_blocks[i] = blocks + b * term_count;
                tile_frames[i] = terms + (f + i) * term_stride(term_count);
            }
            score_tile(TILE, tile_blocks, tile_frames, term_count, out + f * block_count + b,
                       block_count);
        }
    }
}

/* Scores one frame against `size` of its blocks at a time, for as long as that many are left. */
INLINE size_t score_frame(int size, const Lanes *blocks, const Choices *chosen, size_t f, size_t at,
                          size_t count, const float *frame, size_t term_count, Lanes *out)
{
    for (; at + (size_t)size <= count; at += (size_t)size) {
        const Lanes *tile_blocks[TILE];
        const float *tile_frames[TILE];
        UNROLL
        for (int i = 0; i < size; i++) {
            tile_blocks[i] = blocks + (size_t)chosen[at + (size_t)i].lane[f] * term_count;
            tile_frames[i] = frame;
        }
        score_tile(size, tile_blocks, tile_frames, term_count, out + at, 1);
    }
    return at;
}

static void score_chosen(const Lanes *blocks, const Choices *chosen, size_t count,
                         const float *terms, size_t term_count, Lanes *out)
{
    for (size_t f = 0; f < LANES; f++, terms += term_stride(term_count), out += count) {
        size_t at = 0;
        UNROLL
        for (int size = TILE; size > 0; size /= 2)
            at = score_frame(size, blocks, chosen, f, at, count, terms, term_count, out);
    }
}

static void peaks(const Lanes *scores, size_t block_count, Lanes *out)
{
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        for (size_t b = 0; b < block_count; b++) {
            Floats square[WIDTH];
            UNROLL
            for (size_t f = 0; f < WIDTH; f++) {
                const float *block = scores[(lane + f) * block_count + b].lane;
                square[f] = load(block);
                UNROLL
                for (size_t v = 1; v < VECTORS; v++)
                    square[f] = maximum(square[f], load(block + v * WIDTH));
            }
            transpose(square);
            UNROLL
            for (size_t i = 1; i < WIDTH; i++)
                square[0] = maximum(square[0], square[i]);
            store(out[b].lane + lane, square[0]);
        }
    }
}

/* Each value becomes an integer of the same order that carries its position in its lowest bits, so
 * that an insertion sort made of maxima and minima moves both at once, without a branch. */
INLINE void select_top(const Lanes *values, size_t count, size_t top, Choices *best)
{
    const int32_t position_bits = (int32_t)(UINT32_MAX >> __builtin_clz((uint32_t)(count - 1) | 1));
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Ints kept[SELECT_MAX];
        for (size_t k = 0; k < top; k++)
            kept[k] = INT32_MIN + (Ints){0};
        Ints position = {0};
        for (size_t i = 0; i < count; i++, position += 1) {
            const Ints bits = (Ints)load(values[i].lane + lane);
            Ints next = ((bits ^ (bits >> 31 & INT32_MAX)) & ~position_bits) | position;
            UNROLL
            for (size_t k = 0; k < top; k++)
                order_pair(&kept[k], &next);
        }
        for (size_t k = 0; k < top; k++) {
            const Ints positions = kept[k] & position_bits;
            memcpy(best[k].lane + lane, &positions, sizeof positions);
        }
    }
}

static void select_any(const Lanes *values, size_t count, size_t top, Choices *best)
{
    /* The usual sizes are spelt out so that their sorts stay in registers. */
    if (top == 4)
        select_top(values, count, 4, best);
    else if (top == 5)
        select_top(values, count, 5, best);
    else if (top == 8)
        select_top(values, count, 8, best);
    else if (top == 10)
        select_top(values, count, 10, best);
    else
        select_top(values, count, top, best);
}

static void softmax(Lanes *values, size_t count, Lanes *log_total)
{
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Floats highest = load(values[0].lane + lane);
        for (size_t i = 1; i < count; i++)
            highest = maximum(highest, load(values[i].lane + lane));
        Floats total = {0};
        for (size_t i = 0; i < count; i++) {
            const Floats likelihood = exponential(load(values[i].lane + lane) - highest);
            store(values[i].lane + lane, likelihood);
            total += likelihood;
        }
        for (size_t i = 0; i < count; i++)
            store(values[i].lane + lane, load(values[i].lane + lane) * (1 / total));
        store(log_total->lane + lane, highest + logarithm(total));
    }
}

static float softmax_frame(Lanes *blocks, size_t count)
{
    float *values = (float *)blocks;
    Floats tops = load(values);
    for (size_t i = WIDTH; i < count * LANES; i += WIDTH)
        tops = maximum(tops, load(values + i));
    float highest = tops[0];
    for (int i = 1; i < WIDTH; i++)
        highest = tops[i] > highest ? tops[i] : highest;
    Floats totals = {0};
    for (size_t i = 0; i < count * LANES; i += WIDTH) {
        const Floats likelihood = exponential(load(values + i) - highest);
        store(values + i, likelihood);
        totals += likelihood;
    }
    const float total = lane_sum(totals);
    for (size_t i = 0; i < count * LANES; i += WIDTH)
        store(values + i, load(values + i) * (1 / total));
    return highest + logf(total);
}

INLINE void add_scaled(float *sums, float scale, const float *values, size_t length)
{
    for (size_t i = 0; i < length; i += LANES) {
        UNROLL
        for (size_t v = i; v < i + LANES; v += WIDTH)
            store(sums + v, load(sums + v) + scale * load(values + v));
    }
}

static void gather_terms(const Lanes *posteriors, const int32_t *blocks, size_t count, float least,
                         const float *terms, size_t term_count, float *sums)
{
    const size_t length = term_stride(term_count);
    const float *values = (const float *)posteriors;
    /* One mask covers four blocks, since most are empty and a branch on each would be mispredicted.
     */
    for (size_t first = 0; first < count * LANES; first += 64) {
        uint64_t above = 0;
        for (size_t i = 0; i < 64 && first + i < count * LANES; i += WIDTH)
            above |= (uint64_t)lane_bits(load(values + first + i) > least) << i;
        for (; above; above &= above - 1) {
            const size_t at = first + (size_t)__builtin_ctzll(above);
            const size_t gaussian =
                blocks ? (size_t)blocks[at - at % LANES] * LANES + at % LANES : at;
            add_scaled(sums + gaussian * length, values[at], terms, length);
        }
    }
}

static void gather_rows(const Choices *gaussians, const Lanes *posteriors, size_t top,
                        const float *rows, size_t count, size_t stride, float *counts, float *sums)
{
    for (size_t f = 0; f < count; f++) {
        for (size_t k = 0; k < top; k++) {
            const size_t gaussian = (size_t)gaussians[k].lane[f];
            counts[gaussian] += posteriors[k].lane[f];
            add_scaled(sums + gaussian * stride, posteriors[k].lane[f], rows + f * stride, stride);
        }
    }
}

const GaussianKernels ISA_TABLE(gaussian_kernels) = {
    .expand = expand,
    .score_all = score_all,
    .score_chosen = score_chosen,
    .peaks = peaks,
    .select = select_any,
    .softmax = softmax,
    .softmax_frame = softmax_frame,
    .gather_terms = gather_terms,
    .gather_rows = gather_rows,
};
