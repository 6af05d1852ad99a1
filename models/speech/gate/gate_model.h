/* The gate's weights and tables: immutable, and shared by any number of gates. */
#pragma once

#include <openssl/sha.h>

#include "common/base/bytes.h"
#include "models/simd/spectrum.h"
#include "models/speech/gate/classifier.h"
#include "models/speech/gate/cues.h"

typedef struct {
    ClassifierWeights weights;
    float open_odds;  /* the gate opens above these log odds */
    float close_odds; /* and closes below these */
    FftPlan fft;
    float window[BLOCK_FRAME_SAMPLES];
    Isa isa;
    uint8_t digest[SHA256_DIGEST_LENGTH]; /* of the stored weights */
} GateModel;

/* The stored form of the weights that this release was built with. */
Span gate_builtin_weights(void);

/* Checks and copies stored weights. */
MUST_CHECK GateModel *gate_model_new(Span weights, Error *error);

/* Takes NULL. */
void gate_model_free(GateModel *model);
