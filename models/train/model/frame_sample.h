/* The frames that a UBM is fitted to: a bounded sample, spread evenly over the recordings, so that
 * the corpus need not fit in memory. */
#pragma once

#include "models/train/data/training.h"
#include "models/train/ubm/frame_set.h"

/* Takes the plan's rows from the training speakers of one sex, or from all for SEX_UNKNOWN. They
 * get the treatment if the training has a normaliser, and rows of zeros fill their last block of
 * LANES. On success the caller frees `frames->rows`. */
MUST_CHECK bool frame_sample(const Training *training, Sex sex, Treatment treatment,
                             FrameSet *frames, Error *error);
