/* Growing a mixture from one Gaussian, by splitting and refitting. */
#pragma once

#include "common/base/rng.h"
#include "models/evidence/gmm/gmm.h"
#include "models/train/ubm/frame_set.h"

typedef struct {
    size_t gaussians;
    size_t dimensions; /* the frames' leading ones */
    size_t iterations; /* at full size; it stops sooner once the likelihood is flat */
    double variance_floor;
    size_t threads;
} GrowthSettings;

/* Repeats exactly from `rng`, whatever the thread count. The caller frees the mixture. */
MUST_CHECK Gmm *gmm_grow(FrameSet frames, GrowthSettings settings, Rng *rng, Error *error);
