/* The five steps of Saeidi et al. that fit a UBM to its own sorted search: sort; score the frames
 * within their windows; adapt each Gaussian to its frames; sort again; and stop or repeat. */
#pragma once

#include "models/evidence/gmm/ubm.h"
#include "models/train/ubm/frame_set.h"

typedef struct {
    size_t iterations; /* it stops sooner once the likelihood is flat */
    size_t width;
    double variance_floor;
    size_t threads;
} RefitSettings;

/* A new UBM with the keys of `sorted`, in which every Gaussian keeps a weight. */
MUST_CHECK Ubm *ubm_refit(const Ubm *sorted, FrameSet frames, RefitSettings settings, Error *error);
