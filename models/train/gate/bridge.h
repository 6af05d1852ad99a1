/* Whole recordings through the streaming code, for bridge.py. */
#pragma once

#include "models/speech/gate/gate.h"
#include "models/train/line/line.h"

/* For each block that the gate analyses, which is BLOCK_LOOK_AHEAD more than the samples fill,
 * writes its cues and the log odds and answer that it settles. */
MUST_CHECK bool bridge_gate(const GateModel *model, const int16_t *samples, size_t count,
                            float *cues, float *odds, bool *speech, Error *error);

/* Sets `*problem` to a Reason. */
MUST_CHECK bool bridge_quality(const GateModel *model, const int16_t *samples, size_t count,
                               int *problem, Error *error);

/* line_simulate, from a seed. */
MUST_CHECK bool bridge_line(const NoiseBank *bank, uint64_t seed, int16_t *samples, size_t count,
                            Error *error);
