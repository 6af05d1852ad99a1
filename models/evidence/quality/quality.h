/* Finds audio that is unfit to score: a wrong encoding, clipping, or noise as shown by a narrow
 * dynamic range or a flat spectrum. It judges the blocks that a gate passes as speech, so a long
 * hold does not count against what follows. Its answer does not depend on the chunking. */
#pragma once

#include "common/base/error.h"
#include "models/evidence/evidence.h"
#include "models/speech/gate/gate.h"

typedef struct Quality Quality;

/* Listens to `gate` from now on, over any number of recordings, and never allocates. The gate must
 * take no samples once this is freed. */
MUST_CHECK Quality *quality_new(Gate *gate, Error *error);

/* Wipes it. Takes NULL. */
void quality_free(Quality *quality);

/* REASON_WRONG_FORMAT, REASON_CLIPPED, REASON_TOO_NOISY, or REASON_NONE for usable audio. Audio
 * with no speech is usable unless its format is wrong. */
Reason quality_problem(const Quality *quality);
