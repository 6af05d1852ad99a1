/* Finds speech that is unfit to score: a wrong encoding, clipping, or noise as shown by a narrow
 * dynamic range or a flat spectrum. It hears only the caller's speech, so a long hold does not
 * count against what follows. */
#pragma once

#include "common/base/error.h"
#include "models/evidence/evidence.h"
#include "models/speech/caller/speech_block.h"

typedef struct Quality Quality;

MUST_CHECK Quality *quality_new(Error *error);

/* Wipes it. Takes NULL. */
void quality_free(Quality *quality);

/* `power` is the block's gate_transform. */
void quality_add(Quality *quality, const SpeechBlock *block, const Lanes *power);

/* REASON_WRONG_FORMAT, REASON_CLIPPED, REASON_TOO_NOISY, or REASON_NONE for usable speech. */
Reason quality_problem(const Quality *quality);
