/* The Tnorm cohort of one UBM. Its stored form is the count, then each member's offsets. */
#pragma once

#include "models/evidence/gmm/gmm.h"
#include "models/simd/offsets.h"

typedef struct {
    size_t members;
    int8_t *offsets; /* these two as in an OffsetBank */
    Lanes *biases;
    float *means;  /* the UBM's, [gaussian][stride] */
    float *scales; /* its reciprocal deviations, likewise */
} Cohort;

/* The mean and deviation of the members' scores. */
typedef struct {
    double mean;
    double deviation;
} Spread;

/* Destroy it even after a failure. */
MUST_CHECK bool cohort_read(Cohort *cohort, const Gmm *gmm, size_t stride, Reader *reader,
                            Error *error);
void cohort_destroy(Cohort *cohort);

OffsetBank cohort_bank(const Cohort *cohort);

/* The deviation has a floor, so that a cohort of like members cannot blow scores up. */
Spread cohort_spread(const Cohort *cohort, const double *totals, size_t frames);
