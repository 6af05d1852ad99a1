/* Whole recordings through the audio checks. */
#pragma once

#include "models/evidence/quality/quality.h"
#include "models/evidence/replay/fingerprint.h"
#include "models/speech/caller/caller.h"
#include "tests/unit/speech/sounds.h"

typedef struct {
    double speech_seconds; /* that the gate passes */
    Reason problem;
} Findings;

typedef struct {
    uint8_t bytes[FINGERPRINT_MAX_BYTES];
    size_t size;
} Stored;

/* With room for all of it, and nothing read. */
CallerSpeech *check_select(const GateModel *model, Audio audio, const int16_t *far, bool ends);

Fingerprinter *check_hear(const GateModel *model, Audio audio, bool ends);
bool check_match(const Fingerprinter *fingerprinter, const Stored *stored, ReplaySearch search);

Findings check_audio(const GateModel *model, Audio audio);

Stored check_fingerprint(const GateModel *model, Audio audio);

/* As at a look: the call has not ended. */
bool check_replay(const GateModel *model, Audio live, const Stored *stored);
