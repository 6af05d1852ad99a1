/* Fitting a Tail to observed scores, erring on the far side. */
#pragma once

#include "models/train/trials/observations.h"

/* Fits the upper tail of impostors' scores, or of the negated scores of the other kinds. It is the
 * highest of the tails of all the observations together and of each condition and sex that has
 * enough. There must be an observation of the kind. */
MUST_CHECK bool tail_fit(const Observations *observations, ObservedKind kind, Tail *tail,
                         Error *error);
