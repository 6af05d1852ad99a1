/* A sample of the enrolled customers' voiceprints under one model, as models/decision/cohort.h
 * uses it. It is immutable, and shared by any number of threads. */
#pragma once

#include "models/decision/cohort.h"
#include "models/engine/voiceprint.h"

typedef struct CustomerCohort CustomerCohort;

/* A call's scores against the cohort, at one look. */
typedef struct {
    const CustomerCohort *cohort; /* NULL in a call that has none */
    float scores[COHORT_MAX];

    /* A voiceprint that is claimed throughout, or NULL. Its own scores are kept between looks. */
    const Voiceprint *claimed;
    const CustomerCohort *compared_with;
    float likeness[COHORT_MAX];
} CohortScores;

typedef struct {
    size_t trials;
    size_t accepted;
} ImpostorTrials;

/* Takes at most COHORT_MAX voiceprints, which must outlive it. It copies from `previous`, if that
 * is not NULL, what both have in common. Release it with customer_cohort_free, which takes NULL. */
MUST_CHECK CustomerCohort *customer_cohort_new(const Model *model,
                                               const Voiceprint *const *voiceprints, size_t count,
                                               const CustomerCohort *previous, Error *error);
void customer_cohort_free(CustomerCohort *cohort);

/* Voiceprints made of the same audio count once. */
size_t customer_cohort_size(const CustomerCohort *cohort);

/* Fills in the scores from a scorer's state, after a look. */
void customer_cohort_score(CohortScores *scores, const void *scorer_state);

CohortFit customer_cohort_fit(const CohortScores *scores, const Voiceprint *claimed);

/* Takes the call for an impostor's claim to each member who is not `caller`, decided at the end of
 * that much speech. */
ImpostorTrials customer_cohort_trials(const CohortScores *scores, const Voiceprint *caller,
                                      double speech_seconds, double false_accept_rate);
