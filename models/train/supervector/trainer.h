/* Trains the supervector scorer: its embedder and its cohort. */
#pragma once

#include "models/evidence/gmm/ubm.h"
#include "models/train/data/training.h"

/* Writes the model's scorer section. */
MUST_CHECK bool supervector_train(const Training *training, Ubm *const *ubms, size_t ubm_count,
                                  Writer *section, Error *error);
