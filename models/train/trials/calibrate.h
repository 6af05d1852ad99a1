/* From labelled scores to a model's calibration. */
#pragma once

#include "models/engine/model_file.h"
#include "models/train/trials/observations.h"

/* Fits a calibration, and writes the model of `file` with it in place of any that it had. */
MUST_CHECK bool calibrate_model(ModelFile file, const Observations *observations, Writer *model,
                                Error *error);
