#include "models/train/selection/kernels.h"

#include <stdbool.h>

#include "models/simd/vector.h"

/* Independent sums kept in registers, enough to hide the latency of a multiply-add. */
enum {
    CHAINS = 8
};

typedef int32_t LooseInts __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

INLINE Floats load_at(const Lanes *lanes, size_t vector)
{
    return load((const float *)lanes + vector * WIDTH);
}

INLINE void store_at(Lanes *lanes, size_t vector, Floats value)
{
    store((float *)lanes + vector * WIDTH, value);
}

/* Exchanges each lane with the one whose number differs by the bit `step`, if there is one. */
#define FOUR_FROM(first, step)                                                                     \
    (first) ^ (step), ((first) + 1) ^ (step), ((first) + 2) ^ (step), ((first) + 3) ^ (step)
#if WIDTH == 16
#define PARTNERS(step)                                                                             \
    FOUR_FROM(0, step), FOUR_FROM(4, step), FOUR_FROM(8, step), FOUR_FROM(12, step)
#elif WIDTH == 8
#define PARTNERS(step) FOUR_FROM(0, step), FOUR_FROM(4, step)
#else
#define PARTNERS(step) FOUR_FROM(0, step)
#endif
#define EXCHANGE(value, step) __builtin_shufflevector(value, value, PARTNERS((step) % WIDTH))

INLINE Floats combine(Floats a, Floats b, bool add)
{
    return add ? a + b : maximum(a, b);
}

/* The sum of the lanes, or else their maximum, in every lane. */
INLINE Floats spread(Floats value, bool add)
{
    if (WIDTH > 8)
        value = combine(value, EXCHANGE(value, 8), add);
    if (WIDTH > 4)
        value = combine(value, EXCHANGE(value, 4), add);
    value = combine(value, EXCHANGE(value, 2), add);
    return combine(value, EXCHANGE(value, 1), add);
}

/* Past the end, a chain repeats the last item, which is simpler than a loop for the remainder. */
INLINE size_t clamp(size_t index, size_t count)
{
    return index < count ? index : count - 1;
}

static void add_marginal(const Marginal *marginals, size_t blocks, const float *values,
                         size_t frames, int32_t sign, int32_t *logs)
{
    const size_t vectors = blocks * VECTORS;
    const float scale = (float)sign;
    for (size_t f = 0; f < frames; f++) {
        for (size_t v = 0; v < vectors; v++) {
            const Marginal *marginal = &marginals[v / VECTORS];
            const Floats offset = values[f] - load_at(&marginal->mean, v % VECTORS);
            const Floats term = load_at(&marginal->peak, v % VECTORS) -
                                offset * offset * load_at(&marginal->curvature, v % VECTORS);
            ((LooseInts *)logs)[f * vectors + v] +=
                __builtin_convertvector(scale * maximum(term, splat(FIXED_LEAST)), Ints);
        }
    }
}

/* In three passes, whose short steps overlap from one frame to the next. */
static void posteriors(const int32_t *logs, size_t blocks, size_t frames, Lanes *out)
{
    const size_t vectors = blocks * VECTORS;
    for (size_t first = 0; first < frames * vectors; first += vectors) {
        const LooseInts *row = (const LooseInts *)logs + first;
        Floats most = __builtin_convertvector(row[0], Floats);
        for (size_t v = 1; v < vectors; v++)
            most = maximum(most, __builtin_convertvector(row[v], Floats));
        most = spread(most, false);
        for (size_t v = 0; v < vectors; v++)
            store_at(out, first + v, __builtin_convertvector(row[v], Floats) - most);
    }
    for (size_t v = 0; v < frames * vectors; v++)
        store_at(out, v, exponential(load_at(out, v) * (1 / FIXED_ONE)));
    for (size_t first = 0; first < frames * vectors; first += vectors) {
        Floats total = load_at(out, first);
        for (size_t v = 1; v < vectors; v++)
            total += load_at(out, first + v);
        const Floats scale = 1 / spread(total, true);
        for (size_t v = 0; v < vectors; v++)
            store_at(out, first + v, load_at(out, first + v) * scale);
    }
}

static void weigh_columns(const float *const *columns, size_t column_count, const Lanes *weights,
                          size_t blocks, size_t frames, Lanes *out)
{
    const size_t vectors = blocks * VECTORS;
    for (size_t first = 0; first < column_count; first += CHAINS) {
        for (size_t v = 0; v < vectors; v++) {
            Floats sums[CHAINS] = {0};
            for (size_t f = 0; f < frames; f++) {
                const Floats weight = load_at(weights, f * vectors + v);
                UNROLL
                for (size_t c = 0; c < CHAINS; c++)
                    sums[c] += columns[clamp(first + c, column_count)][f] * weight;
            }
            UNROLL
            for (size_t c = 0; c < CHAINS; c++)
                store_at(out, clamp(first + c, column_count) * vectors + v, sums[c]);
        }
    }
}

static void dot_rows(const Lanes *a, const Lanes *others, size_t count, size_t length,
                     float *products)
{
    for (size_t first = 0; first < count; first += CHAINS) {
        Floats sums[CHAINS] = {0};
        for (size_t v = 0; v < length * VECTORS; v++) {
            UNROLL
            for (size_t c = 0; c < CHAINS; c++)
                sums[c] += load_at(a, v) * load_at(others + clamp(first + c, count) * length, v);
        }
        UNROLL
        for (size_t c = 0; c < CHAINS; c++)
            products[clamp(first + c, count)] = spread(sums[c], true)[0];
    }
}

const JudgeKernels ISA_TABLE(judge_kernels) = {
    .add_marginal = add_marginal,
    .posteriors = posteriors,
    .weigh_columns = weigh_columns,
    .dot_rows = dot_rows,
};
