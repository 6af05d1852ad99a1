/* Random mixtures and frames, and a plain double-precision likelihood to check kernels against. */
#pragma once

#include "common/base/rng.h"
#include "models/evidence/gmm/gmm.h"
#include "models/train/ubm/frame_set.h"

Gmm *random_mixture(Rng *rng, size_t gaussians, size_t dimensions);

/* Frames drawn from the mixture. Free the rows. */
FrameSet random_frames(Rng *rng, const Gmm *gmm, size_t count);

/* The log of one Gaussian's weight times its density. */
double plain_log_likelihood(const Gmm *gmm, size_t gaussian, const float *row);
