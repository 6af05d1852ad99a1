/* Fitting a mixture by expectation-maximisation. Results do not depend on the thread count. */
#pragma once

#include "models/evidence/gmm/ubm.h"
#include "models/train/ubm/frame_set.h"

typedef struct {
    double variance_floor; /* as a share of each feature's variance over all frames */
    double prior_frames;   /* what each Gaussian's old values count for; above 0, none can die */
    size_t width;          /* as for window_score */
    size_t threads;
} EmSettings;

/* One iteration over the frames. Writes the better mixture to `out`, which has the UBM's shape, and
 * the frames' mean log likelihood under the UBM itself. */
MUST_CHECK bool em_iterate(const Ubm *ubm, FrameSet frames, EmSettings settings, Gmm *out,
                           double *log_likelihood, Error *error);
