/* The processor's limit, for comparison with the kernels. */
#pragma once

#include "models/simd/isa.h"

typedef struct {
    /* Does multiply-adds that touch no memory, and returns how many. */
    double (*multiply_adds)(size_t rounds);
} PeakKernels;

ISA_TABLES(PeakKernels, peak_kernels)
