/* What the UBMs of a split by treatment see: the telephone band's cepstra on the mel scale, their
 * deltas, pitch and voicing, as far as the plan's features give them. */
#pragma once

#include "models/evidence/supervector/normaliser.h"
#include "models/evidence/supervector/view.h"
#include "models/train/ubm/frame_set.h"

/* `samples` holds the same frames after each treatment. */
void views_fit(const FrontEndPlan *plan, const FrameSet samples[TREATMENTS], Treatment treatment,
               View *view);

/* What that view makes of its sample. On success the caller frees `seen->rows`. */
MUST_CHECK bool views_project(const FrontEndPlan *plan, const FrameSet samples[TREATMENTS],
                              Treatment treatment, FrameSet *seen, Error *error);

/* The standard deviation of each of the stride's features. */
void views_deviations(FrameSet frames, double *deviations);
