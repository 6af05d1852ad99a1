/* Adaptive score normalisation (AS-norm): against the members of the cohort that are nearest to a
 * voice. Short sketches pick them, so a large cohort costs little more than a small one. */
#pragma once

#include "models/evidence/supervector/nibble_matrix.h"

/* So that a cohort of like members cannot blow scores up. */
#define NEIGHBOURS_LEAST_DEVIATION 0.004F

/* A row of each matrix is the two parts of one member's embedding. The members after the natural
 * ones are voices played too slow or too fast. They raise the bar for a voice that is far nearer to
 * them than to any natural one. */
typedef struct {
    size_t natural;
    NibbleMatrix supervectors;
    ByteMatrix sketches;
} EmbeddedCohort;

/* Of an embedding's raw scores against its neighbours. */
typedef struct {
    float mean;
    float deviation;
} Neighbourhood;

Neighbourhood neighbourhood_of_scores(const float *scores, size_t count);

/* At least one member, all natural and all zeros. Destroy it even after a failure. */
MUST_CHECK bool embedded_cohort_init(EmbeddedCohort *cohort, size_t members, size_t length,
                                     size_t sketch_length, Error *error);
void embedded_cohort_destroy(EmbeddedCohort *cohort);

/* The stored form has no shape, so a cohort must have it before it is read. */
void embedded_cohort_write(const EmbeddedCohort *cohort, Writer *writer);
void embedded_cohort_read(EmbeddedCohort *cohort, Reader *reader);

void embedded_cohort_set(const ProductKernels *kernels, EmbeddedCohort *cohort, size_t member,
                         const float *embedding);

Neighbourhood embedded_cohort_measure(const ProductKernels *kernels, const EmbeddedCohort *cohort,
                                      size_t neighbours, Probe embedding);
