/* Static 8-bit quantisation of a network, which cuts its time to a half or less. */
#pragma once

#include "models/train/network/onnx_file.h"

/* Writes the quantised model. `inputs` are `count` whole segments of typical speech, as
 * network_input makes them. */
MUST_CHECK bool quantise(const Onnx__Model *model, const float *inputs, size_t count,
                         Writer *quantised, Error *error);
