/* Finds the blocks of a call that hold none of the caller's speech: silence, music, or speech far
 * quieter than the loudest so far, such as an announcement's echo. A margin around speech is kept.
 */
#pragma once

#include "models/speech/gate/gate.h"

enum {
    PAUSE_LAG_BLOCKS = 6
};

typedef struct PauseFinder PauseFinder;

MUST_CHECK PauseFinder *pause_finder_new(Error *error);

/* Takes NULL. */
void pause_finder_free(PauseFinder *finder);

/* Takes the next GATE_BLOCK_SAMPLES samples, which are `stride` apart. Returns whether the block
 * PAUSE_LAG_BLOCKS before them is a pause. */
bool pause_finder_push(PauseFinder *finder, const int16_t *samples, size_t stride);
