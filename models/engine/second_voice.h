/* Looks for a second voice within each recording of an enrollment: it splits the speech by its
 * spectra, and scores one side against the other. */
#pragma once

#include "models/engine/model.h"
#include "models/speech/caller/caller.h"

/* A second voice is left out of `speech` if it cannot be the caller's: a greeting, a few words, or
 * a far quieter voice. Any other sets `*two_voices`. */
MUST_CHECK bool second_voice_check(const Model *model, CallerSpeech *speech, bool *two_voices,
                                   Error *error);
