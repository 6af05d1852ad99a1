/* The views of UBMs that are split by band: the telephone band on the mel scale, its lower part and
 * its upper part. */
#pragma once

#include "models/speaker/supervector/view.h"
#include "models/train/ubm/frame_set.h"

/* Cepstra of the band alone, their deltas, pitch and voicing, as far as the plan's features give
 * them. */
void bands_view(const FrontEndPlan *plan, size_t band, View *view);

/* What that view makes of the plan's frames. On success the caller frees `seen->rows`. */
MUST_CHECK bool bands_project(const FrontEndPlan *plan, size_t band, FrameSet frames,
                              FrameSet *seen, Error *error);
