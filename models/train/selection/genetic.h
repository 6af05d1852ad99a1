/* Feature selection by a genetic algorithm on one bit for each feature: the colony's baseline. */
#pragma once

#include "models/train/selection/subset.h"

/* A SubsetSearch. */
MUST_CHECK bool genetic_search(const SubsetProblem *problem, SubsetSettings settings,
                               Candidate *best, Error *error);
