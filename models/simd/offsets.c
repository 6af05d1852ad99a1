#include "models/simd/offsets.h"

#include "models/simd/transpose.h"
#include "models/simd/vector.h"

static const float PRODUCT_SCALE = 1.0F / (OFFSET_STEPS * DISTANCE_STEPS);

INLINE void store_rounded(int16_t *to, Floats values)
{
    const float rounder = 0x1.8p23F; /* adding it leaves a whole number in the low bits */
    const Ints whole = (Ints)(minimum(maximum(values, splat(-32767)), splat(32767)) + rounder);
    typedef int16_t Halves __attribute__((vector_size(2 * WIDTH)));
    const Halves halves = __builtin_convertvector(whole, Halves);
    memcpy(to, &halves, sizeof halves);
}

static void measure(Alignment *alignment, const float *rows, const float *means,
                    const float *scales, size_t stride)
{
    for (size_t f = 0; f < alignment->frames; f++) {
        for (size_t k = 0; k < alignment->top; k++) {
            const size_t at = (size_t)alignment->gaussians[k].lane[f] * stride;
            int16_t *distances = alignment->distances[f][k];
            for (size_t d = 0; d < stride; d += WIDTH)
                store_rounded(distances + d, (load(rows + f * stride + d) - load(means + at + d)) *
                                                 load(scales + at + d) * (float)DISTANCE_STEPS);
            if (stride % (2 * WIDTH) != 0)
                memset(distances + stride, 0, WIDTH * sizeof *distances);
        }
    }
}

/* A posterior times a likelihood ratio, whose exponent is capped so that sums stay finite. */
INLINE Floats weighted_ratio(Floats posterior, Floats product, Floats bias)
{
    return posterior * exponential(minimum(product * PRODUCT_SCALE + bias, splat(60)));
}

static float score_one(const Alignment *alignment, Offsets model, size_t dimensions)
{
    Floats log_ratios = {0};
    for (size_t first = 0; first < alignment->frames; first += WIDTH) {
        const size_t frames = alignment->frames - first < WIDTH ? alignment->frames - first : WIDTH;
        Floats ratios = {0};
        for (size_t k = 0; k < alignment->top; k++) {
            Floats products[WIDTH] = {0};
            float biases[WIDTH] = {0};
            for (size_t f = 0; f < frames; f++) {
                const size_t gaussian = (size_t)alignment->gaussians[k].lane[first + f];
                Ints sum = {0};
                for (size_t d = 0; d < dimensions; d += 2 * WIDTH) {
                    Shorts distances;
                    memcpy(&distances, alignment->distances[first + f][k] + d, sizeof distances);
                    sum += multiply_pairs(load_bytes(model.offsets + gaussian * dimensions + d),
                                          distances);
                }
                products[f] = __builtin_convertvector(sum, Floats);
                biases[f] = model.biases[gaussian];
            }
            ratios += weighted_ratio(load(alignment->posteriors[k].lane + first),
                                     sum_each(products), load(biases));
        }
        log_ratios += choose(lane_numbers() < (int32_t)frames, logarithm(ratios), splat(0));
    }
    return lane_sum(log_ratios);
}

/* Adds one Gaussian's share of a frame's likelihood ratio, for a group of models. */
INLINE void add_group(const int8_t *offsets, const int16_t *distances, size_t pairs,
                      const Lanes *biases, float posterior, Lanes *ratios)
{
    Ints sums[VECTORS] = {0};
    _Pragma("GCC unroll 2") for (size_t p = 0; p < pairs; p++)
    {
        int32_t pair;
        memcpy(&pair, distances + 2 * p, sizeof pair);
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            sums[v] += multiply_pairs(load_bytes(offsets + 2 * (p * LANES + v * WIDTH)),
                                      (Shorts)(pair + (Ints){0}));
    }
    UNROLL
    for (size_t v = 0; v < VECTORS; v++)
        store(ratios->lane + v * WIDTH,
              load(ratios->lane + v * WIDTH) +
                  weighted_ratio(splat(posterior), __builtin_convertvector(sums[v], Floats),
                                 load(biases->lane + v * WIDTH)));
}

static void score_bank(const Alignment *alignment, OffsetBank bank, size_t dimensions, Lanes *sums)
{
    const size_t pairs = (dimensions + 1) / 2;
    Lanes ratios[BANK_MAX_GROUPS];
    memset(sums, 0, bank.groups * sizeof *sums);
    for (size_t f = 0; f < alignment->frames; f++) {
        memset(ratios, 0, bank.groups * sizeof *ratios);
        for (size_t k = 0; k < alignment->top; k++) {
            const size_t first = (size_t)alignment->gaussians[k].lane[f] * bank.groups;
            for (size_t g = 0; g < bank.groups; g++)
                add_group(bank.offsets + (first + g) * pairs * 2 * LANES,
                          alignment->distances[f][k], pairs, &bank.biases[first + g],
                          alignment->posteriors[k].lane[f], &ratios[g]);
        }
        for (size_t g = 0; g < bank.groups; g++)
            for (size_t lane = 0; lane < LANES; lane += WIDTH)
                store(sums[g].lane + lane,
                      load(sums[g].lane + lane) + logarithm(load(ratios[g].lane + lane)));
    }
}

const OffsetKernels ISA_TABLE(offset_kernels) = {
    .measure = measure,
    .score_one = score_one,
    .score_bank = score_bank,
};
