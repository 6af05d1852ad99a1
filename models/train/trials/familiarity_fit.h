/* Learning what the observations's enrollments look like. */
#pragma once

#include "models/train/trials/observations.h"

/* Leaves the length 0 if there are too few profiles. */
MUST_CHECK bool familiarity_fit(const Observations *observations, Familiarity *familiarity,
                                Error *error);
