/* Score normalisation against the members of the cohort that sound most like a voice. Sketches pick
 * them, so a large cohort costs little more than a small one. */
#pragma once

#include "models/speaker/supervector/byte_matrix.h"

/* So that a cohort of like members cannot blow scores up. */
#define NEIGHBOURS_LEAST_DEVIATION 0.004F

/* Of an embedding's raw scores against its neighbours. */
typedef struct {
    float mean;
    float deviation;
} Neighbourhood;

/* Each row of `cohort`, of which there is at least one, is an embedding that ends in a sketch. */
Neighbourhood neighbours_measure(const ProductKernels *kernels, const ByteMatrix *cohort,
                                 size_t sketch_length, size_t wanted, Probe embedding);
