#include "tests/bench/peak.h"

#include "models/simd/vector.h"

enum {
    CHAINS = 12
};

static double multiply_adds(size_t rounds)
{
    Floats sums[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        sums[i] = splat((float)i);
    for (size_t round = 0; round < rounds; round++) {
        UNROLL
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * 0.999F + 0.25F;
    }
    for (int i = 1; i < CHAINS; i++)
        sums[0] += sums[i];
    return lane_sum(sums[0]) > 0 ? (double)rounds * CHAINS * WIDTH : 0;
}

const PeakKernels ISA_TABLE(peak_kernels) = {multiply_adds};
