/* Trials among the speakers that training held out, as recorded and over simulated lines. */
#pragma once

#include "models/train/data/training.h"
#include "models/train/trials/observations.h"

MUST_CHECK bool held_out_evidence(const Training *training, const Model *model,
                                  Observations *observations, Error *error);
