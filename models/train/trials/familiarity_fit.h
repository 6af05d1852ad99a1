/* Learning what the evidence's enrollments look like. */
#pragma once

#include "models/train/trials/evidence.h"

/* Leaves the length 0 if there are too few profiles. */
MUST_CHECK bool familiarity_fit(const Evidence *evidence, Familiarity *familiarity, Error *error);
