/* Builds a calibrated model from a corpus. The same inputs and seed give the same bytes, whatever
 * the thread count. */
#pragma once

#include "models/engine/model.h"
#include "models/train/data/training.h"

/* `training` needs all but its speakers, plan and frames; its noise bank gains voices. The mixtures
 * of `ubm_source` are sorted afresh and used in place of new ones, unless it is NULL. */
MUST_CHECK bool trainer_run(Training training, const Model *ubm_source, Writer *model,
                            Error *error);
