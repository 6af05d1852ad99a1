/* The inside of a GateModel. */
#pragma once

#include <openssl/sha.h>

#include "models/simd/spectrum.h"
#include "models/speech/gate/classifier.h"
#include "models/speech/gate/cues.h"

struct GateModel {
    ClassifierWeights weights;
    float open_odds;  /* the gate opens above these log odds */
    float close_odds; /* and closes below these */
    FftPlan fft;
    float window[BLOCK_FRAME_SAMPLES];
    Isa isa;
    uint8_t digest[SHA256_DIGEST_LENGTH]; /* of the stored weights */
};
