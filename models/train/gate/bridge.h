/* Whole recordings through the streaming code, for bridge.py. */
#pragma once

#include "models/evidence/quality/quality.h"
#include "models/evidence/replay/fingerprint.h"
#include "models/speech/gate/gate.h"
#include "models/train/line/line.h"

/* For each block that the gate analyses, which is BLOCK_LOOK_AHEAD more than the samples fill,
 * writes its cues and the log odds and answer that it settles. */
MUST_CHECK bool bridge_gate(const GateModel *model, const int16_t *samples, size_t count,
                            float *cues, float *odds, bool *speech, Error *error);

/* Gives the caller's speech to the quality check and the fingerprinter, either of which may be
 * NULL. Unless the audio `ends`, they get what they would have at a look. */
MUST_CHECK bool bridge_listen(const GateModel *model, const int16_t *samples, size_t count,
                              bool ends, Quality *quality, Fingerprinter *fingerprinter,
                              Error *error);

/* Sets `*problem` to a place in bridge.py's PROBLEMS. */
MUST_CHECK bool bridge_problem(const GateModel *model, const int16_t *samples, size_t count,
                               int *problem, Error *error);

/* fingerprinter_match, at any speed. */
MUST_CHECK bool bridge_match(const Fingerprinter *fingerprinter, Span stored, bool *replay,
                             Error *error);

/* line_simulate, from a seed. */
MUST_CHECK bool bridge_line(const NoiseBank *bank, uint64_t seed, int16_t *samples, size_t count,
                            Error *error);
