/* Feature selection by ant colony optimisation, after Aghdam's equations 6 to 8. */
#pragma once

#include "models/train/selection/subset.h"

/* A SubsetSearch. */
MUST_CHECK bool colony_search(const SubsetProblem *problem, SubsetSettings settings,
                              Candidate *best, Error *error);
