#include "models/train/search/kernels.h"

#include "models/simd/vector.h"

static void project(const Lanes *points, size_t count, size_t dimensions, const float *weights,
                    Lanes *keys)
{
    for (size_t b = 0; b < count; b++, points += dimensions) {
        Floats sums[VECTORS] = {0};
        for (size_t d = 0; d < dimensions; d++) {
            UNROLL
            for (size_t v = 0; v < VECTORS; v++)
                sums[v] += weights[d] * load(points[d].lane + v * WIDTH);
        }
        memcpy(&keys[b], sums, sizeof sums);
    }
}

static void quantise(const Lanes *keys, size_t count, float low, float scale, size_t limit,
                     int32_t *buckets)
{
    for (size_t i = 0; i < count * LANES; i += WIDTH) {
        const Floats place = maximum((load((const float *)keys + i) - low) * scale, splat(0));
        const Ints whole = __builtin_convertvector(minimum(place, splat((float)(limit - 1))), Ints);
        memcpy(buckets + i, &whole, sizeof whole);
    }
}

const SearchKernels ISA_TABLE(search_kernels) = {.project = project, .quantise = quantise};
