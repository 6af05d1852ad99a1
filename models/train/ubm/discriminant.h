/* Sort keys along which Gaussians lie furthest apart, for the spread of their own frames. */
#pragma once

#include "models/evidence/gmm/sort_keys.h"
#include "models/train/ubm/frame_set.h"

/* Finds `count` keys, or one for each dimension if that is fewer. Each is scaled so that frames
 * have unit variance around their Gaussian's mean, which makes distances between keys comparable.
 */
MUST_CHECK bool discriminant_keys(const Gmm *gmm, FrameSet frames, size_t count, SortKeys *keys,
                                  Error *error);
