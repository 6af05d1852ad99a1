/* Putting a mixture's Gaussians in the order of its sort keys. */
#pragma once

#include "models/evidence/gmm/ubm.h"

/* Makes a UBM of `gmm`'s Gaussians, which must be a multiple of LANES: in ascending order of a
 * single key, or in tight blocks under several. */
MUST_CHECK Ubm *ubm_sorted(const Gmm *gmm, const SortKeys *keys, Error *error);
