/* The analyser that finds a second voice in an enrollment: within each recording by a change of
 * speaker, and between recordings by scoring each against a voiceprint of those before it. */
#pragma once

#include "models/engine/voiceprint.h"

extern const Analyser ENROLLMENT_CHECK;

/* Returns its state. `scorer_state` is fed the same frames, and outlives it. */
MUST_CHECK void *enrollment_check_new(const Model *model, void *scorer_state, Error *error);
