/* From a fitted mixture to a sorted UBM, by the recipe's [search] settings. */
#pragma once

#include "common/base/rng.h"
#include "models/evidence/gmm/ubm.h"
#include "models/evidence/recipe.h"
#include "models/train/ubm/frame_set.h"

MUST_CHECK Ubm *sorting_apply(const Recipe *recipe, const Gmm *gmm, FrameSet frames, Rng *rng,
                              size_t threads, Error *error);
