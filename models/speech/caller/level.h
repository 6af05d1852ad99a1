/* Tells the caller from quieter speech, such as an echo or another person in the room, by level.
 * The caller is taken to be the loudest voice that lasts. */
#pragma once

#include "models/speech/caller/speech_block.h"

/* The caller's level in one recording's blocks, of which there is at least one, in dBFS. As in
 * gated loudness measures, blocks far below the loudest do not count, however many they are. */
float level_of_caller(SpeechBlock *const *blocks, size_t count);

/* Sets each block's `loud`, by a Viterbi search over two states: above `threshold_db`, and below.
 * A change of state has a cost, so a soft syllable stays with its phrase. Returns how many blocks,
 * from the first, later ones could not change. */
size_t level_mark_loud(SpeechBlock *const *blocks, size_t count, float threshold_db);
