/* Trains the likelihood scorer: a Tnorm cohort for each UBM. */
#pragma once

#include "models/evidence/gmm/ubm.h"
#include "models/train/data/training.h"

/* Writes the model's scorer section. */
MUST_CHECK bool likelihood_train(const Training *training, Ubm *const *ubms, size_t ubm_count,
                                 Writer *section, Error *error);
