/* An analyser is fed the caller's speech, and gives evidence at each look. A call holds a list of
 * them; models/engine/analysers.c has the table. */
#pragma once

#include "models/evidence/evidence.h"
#include "models/speech/features/front_end.h"

/* Each function gets the analyser's state for one call. The first two and the last may be NULL. */
typedef struct {
    /* Takes 1 to LANES frames. */
    void (*add)(void *state, Frames frames);

    /* Comes after each recording's last frames, and before the final look if it is the last. */
    bool (*end_recording)(void *state, bool last, Error *error);

    /* Sums up the speech so far. `evidence` has its stage, and earlier analysers' findings. */
    bool (*look)(void *state, Evidence *evidence, Error *error);

    void (*free)(void *state);

    /* Takes the samples that the frames come from, a little ahead of them, with their
     * gate_transform. */
    void (*add_block)(void *state, const SpeechBlock *block, const Lanes *power);
} Analyser;
