/* Whole recordings through the audio checks. */
#pragma once

#include "models/evidence/quality/quality.h"
#include "models/evidence/replay/fingerprint.h"
#include "tests/unit/speech/sounds.h"

typedef struct {
    double speech_seconds;
    Reason problem;
} Findings;

typedef struct {
    uint8_t bytes[FINGERPRINT_MAX_BYTES];
    size_t size;
} Stored;

Findings check_audio(const GateModel *model, Audio audio);

Stored check_fingerprint(const GateModel *model, Audio audio);

/* As at a look: the call has not ended. */
bool check_replay(const GateModel *model, Audio live, const Stored *stored);
