/* From held-out trials to the GMM's weight in the score, and to scores to calibrate on. */
#pragma once

#include "models/train/eval/metrics.h"
#include "models/train/network/held_out.h"

/* Drops the trials between callers who seem to be one person, and gives the number of such pairs.
 */
size_t fusion_drop_repeats(HeldOut *held_out);

double fusion_gmm_weight(const HeldOut *held_out);

/* The error rates over simulated lines, with the GMM at that weight. */
MUST_CHECK bool fusion_measure(const HeldOut *held_out, double weight, Metrics *metrics,
                               Error *error);

MUST_CHECK bool fusion_observe(const Fitting *fitting, const HeldOut *held_out, double weight,
                               Observations *observations, Error *error);
