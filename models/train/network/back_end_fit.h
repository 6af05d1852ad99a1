/* Fits a network's back end without labels, by sending each recording through simulated lines. */
#pragma once

#include "models/evidence/network/back_end.h"
#include "models/train/network/fitting.h"

/* Destroy the back end even after a failure. */
MUST_CHECK bool back_end_fit(const Fitting *fitting, const Network *network, BackEnd *back_end,
                             Error *error);

/* The mel bands of a caller's first speech: as recorded in pass 0, and through another line in
 * each later pass. Passes take turns among the caller's sessions. On success the caller of this
 * function frees `*mel`. */
MUST_CHECK bool fitted_speech(const Fitting *fitting, size_t caller, size_t pass, float **mel,
                              size_t *frames, Error *error);
