/* Adds a pretrained network to a model, with a back end and a calibration fitted on recordings. */
#pragma once

#include "models/train/eval/metrics.h"
#include "models/train/network/fitting.h"
#include "models/train/network/onnx_file.h"

enum {
    ADD_NETWORK_LEAST_CALLERS = 150
};

typedef struct {
    size_t fitted, held_out; /* callers */
    size_t repeats;          /* pairs of held-out callers that were taken for one person */
    bool quantised;
    Metrics gmm, network, fused; /* on the held-out callers, over simulated lines */
} NetworkReport;

/* `fitting` has all but its callers. `file` is that of its base; any network in it is replaced. */
MUST_CHECK bool add_network(Fitting fitting, ModelFile file, const Onnx__Model *onnx, Writer *model,
                            NetworkReport *report, Error *error);
