/* Tells audio in the wrong format, clipped speech and speech lost in noise from a usable call. It
 * follows a gate, and judges the speech that the gate lets through, so that a long hold does not
 * count against what follows. Its answer does not depend on the chunking. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/base/error.h"
#include "models/guard/gate.h"
#include "models/speaker/verdict.h"

enum {
    QUALITY_MAX_PUSH_SAMPLES = 16384
};

typedef struct Quality Quality;

/* The gate must outlive it. */
MUST_CHECK Quality *quality_new(const Gate *gate, Error *error);

/* Wipes it. Takes NULL. */
void quality_free(Quality *quality);

/* Call it after each gate_push, with the same samples: at most QUALITY_MAX_PUSH_SAMPLES at a time.
 * It never allocates. */
void quality_push(Quality *quality, const int16_t *samples, size_t count);

/* Call it after gate_finish. After gate_restart it takes the next recording, and judges all of them
 * together. */
void quality_finish(Quality *quality);

/* Whether the audio so far is unfit to use. If so, `*reason` is REASON_WRONG_FORMAT, REASON_CLIPPED
 * or REASON_TOO_NOISY. Audio with no speech has no problem unless its format is wrong, so ask this
 * before reporting too little speech. */
bool quality_problem(const Quality *quality, Reason *reason);
