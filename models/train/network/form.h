/* Picks the form of a network that a model carries. */
#pragma once

#include "models/evidence/network/network.h"
#include "models/train/network/fitting.h"
#include "models/train/network/onnx_file.h"

/* Start it zeroed, and destroy it even after a failure. */
typedef struct {
    Writer stored; /* by network_write */
    Network *network;
    bool quantised;
} NetworkForm;

/* The quantised network, if its embeddings agree with the original's; otherwise the original. */
MUST_CHECK bool network_form_choose(const Fitting *fitting, const Onnx__Model *onnx,
                                    NetworkForm *form, Error *error);
void network_form_destroy(NetworkForm *form);
