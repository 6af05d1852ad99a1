/* Finds what ranges a graph's values reach. */
#pragma once

#include "models/train/network/rewrite.h"

/* Sets `low`, `high` and `size` of each value that is marked as `measured`. The range always
 * includes 0. `inputs` are `count` whole segments, as network_input makes them. */
MUST_CHECK bool ranges_measure(Rewrite *rewrite, const float *inputs, size_t count, Error *error);
