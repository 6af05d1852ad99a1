/* Scoring from statistics alone, for voiceprints that were not claimed while the frames went by.
 * It takes the mean of each frame's log ratios under the UBM's posteriors, where the full score
 * takes the log of their mean; after Tnorm the two agree closely. */
#pragma once

#include "models/evidence/gmm/statistics.h"
#include "models/evidence/likelihood/adaptation.h"
#include "models/evidence/likelihood/cohort.h"

typedef struct {
    size_t gaussians, dimensions, frames;
    Spread spread;
    float *counts;
    int16_t *distances; /* [gaussian][dimension]: each Gaussian's mean frame, as in an Alignment */
} LinearProbe;

/* Release it with linear_probe_free, which takes NULL. */
MUST_CHECK LinearProbe *linear_probe_new(const Gmm *gmm, Error *error);
void linear_probe_free(LinearProbe *probe);

void linear_probe_update(LinearProbe *probe, const Statistics *statistics, const Cohort *cohort);

/* The Tnorm score. */
double linear_probe_match(const LinearProbe *probe, const Adaptation *model);
