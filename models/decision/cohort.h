/* The customer cohort: what a call's scores against other customers say about an impostor's score
 * against the claimed one. A sound that calls share raises all of these scores alike.
 *
 * From 20 customers the score is predicted by Gaussian process regression (kriging). With K the
 * members' scores against each other, k theirs against the claimed voiceprint and s the call's
 * against them, the prediction is k' K^-1 s. So members who are like the claimed customer, in sex
 * or in surroundings, count the most. Predicting each member from the others in the same way gives
 * residuals, (K^-1 s)_j / (K^-1)_jj, whose spread is that of an impostor about the prediction.
 *
 * Fewer customers cannot give a spread; few_customers.h has their check. */
#pragma once

#include "models/decision/few_customers.h"
#include "models/evidence/evidence.h"

enum {
    COHORT_MAX = 128,
    COHORT_FULL_FROM = FEW_CUSTOMERS_MAX + 1 /* customers, the claimed one among them */
};

/* The spread of impostors of the customer's sex is factor * (the members' spread) ^ power. */
typedef struct {
    double factor, power;
} CohortTail;

/* Arrays of scores have one for each of `count` voiceprints. Only the members' are read. */
typedef struct {
    double unit; /* calibration_impostor_deviation */
    CohortTail tail;
    size_t count;
    float likeness[COHORT_MAX][COHORT_MAX]; /* their scores against each other and themselves */

    /* Set by cohort_prepare. */
    size_t size;
    size_t members[COHORT_MAX];               /* those that are not copies of an earlier one */
    double precision[COHORT_MAX][COHORT_MAX]; /* K^-1, by member */
    double usual_spread;                      /* of the members' own rows of K */
} CohortMatrix;

void cohort_prepare(CohortMatrix *matrix);

/* Whether a voiceprint with that score against number `other` is made of the same audio. */
bool cohort_is_copy(const CohortMatrix *matrix, size_t other, float likeness);

/* From the call's `scores` and the claimed voiceprint's `likeness`. It may itself be a member. */
CohortFit cohort_fit(const CohortMatrix *matrix, const float *scores, const float *likeness);

/* The score that `rate` of impostors exceed on this call; -INFINITY with too few customers. */
double cohort_impostor_score(CohortFit fit, double rate);

/* The score below which the caller is some other customer, however like the claimed one. */
double cohort_rival_score(CohortFit fit);
