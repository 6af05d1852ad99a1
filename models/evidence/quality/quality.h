/* Tells audio in the wrong format, clipped speech and speech lost in noise from a usable call. It
 * follows a gate, and judges the speech that the gate lets through, so that a long hold does not
 * count against what follows. Its answer does not depend on the chunking. */
#pragma once

#include "common/base/error.h"
#include "models/evidence/evidence.h"
#include "models/speech/gate/gate.h"

typedef struct Quality Quality;

/* From now on it hears all that `gate` is given, over any number of recordings, and never
 * allocates. A gate has room for one listener, and must not be used after that is freed. */
MUST_CHECK Quality *quality_new(Gate *gate, Error *error);

/* Wipes it. Takes NULL. */
void quality_free(Quality *quality);

/* Whether the audio so far is unfit to use. If so, `*reason` is REASON_WRONG_FORMAT, REASON_CLIPPED
 * or REASON_TOO_NOISY. Audio with no speech has no problem unless its format is wrong, so ask this
 * before reporting too little speech. */
bool quality_problem(const Quality *quality, Reason *reason);
