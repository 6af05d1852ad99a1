/* The error rates of a GMM-UBM system on a panel, for any subset of the features. The UBM is
 * trained once on all of them, and a subset drops the other dimensions of its diagonal Gaussians.
 */
#pragma once

#include "models/evidence/gmm/gmm.h"
#include "models/train/eval/metrics.h"
#include "models/train/selection/panel.h"
#include "models/train/selection/subset.h"

typedef struct Judge Judge;

/* The Gaussians are a multiple of LANES. The mixture and the panel's members must outlive it. */
MUST_CHECK Judge *judge_new(const Gmm *ubm, Panel panel, double relevance, Isa isa, size_t threads,
                            Error *error);

/* Takes NULL. */
void judge_free(Judge *judge);

/* Every enrolling take is tried against every test take that is not of the other sex. The work
 * grows with the difference from the worker's last subset, but the result does not depend on it. */
Metrics judge_measure(Judge *judge, const Subset *subset, size_t worker);

/* The EER, for a SubsetProblem. */
double judge_error_rate(void *context, const Subset *subset, size_t worker);
