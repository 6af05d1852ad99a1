/* The check for a second voice in an enrollment. */
#pragma once

#include "models/speaker/excerpt.h"
#include "models/speaker/model.h"

/* Cuts the excerpt into pieces, parts them into the two sides that are least alike, and scores one
 * side against the other. One voice scores high and two score low. It needs VERIFY_SPEECH_SECONDS.
 */
MUST_CHECK bool voices_score(const Model *model, const Excerpt *excerpt, double *score,
                             Error *error);
