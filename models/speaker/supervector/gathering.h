/* The statistics of some speech under every UBM of a model. Gaussians are numbered through all the
 * UBMs, in order. */
#pragma once

#include "models/gmm/statistics.h"
#include "models/speaker/supervector/view.h"

/* What speech is gathered under. It owns nothing, and what it points to outlives its gatherings. */
typedef struct {
    const FrontEndPlan *plan;
    Ubm *const *ubms;
    size_t ubm_count;
    const View *views; /* one for each UBM; NULL where a single one sees the features themselves */
    SearchSettings search;
} Background;

typedef struct {
    Background background;
    Statistics *statistics[UBMS_MAX];
} Gathering;

/* Destroy it even after a failure. */
MUST_CHECK bool gathering_init(Gathering *gathering, Background background, Error *error);
void gathering_destroy(Gathering *gathering);

/* Adds any number of the plan's rows, and allocates nothing. */
void gathering_add(Gathering *gathering, const float *rows, size_t count);

/* Gives one Gaussian's summed posteriors, and its frames weighted by them. */
const float *gathering_sums(const Gathering *gathering, size_t gaussian, float *count);
