/* The analyser that finds a second voice between an enrollment's recordings, by scoring each
 * against a voiceprint of those before it. second_voice.h looks within each. */
#pragma once

#include "models/engine/voiceprint.h"

extern const Analyser ENROLLMENT_CHECK;

/* Returns its state. `scorer_state` is fed the same frames, and outlives it. */
MUST_CHECK void *enrollment_check_new(const Model *model, void *scorer_state, Error *error);
