/* Tells the caller from quieter speech, such as an echo or another person in the room, by level.
 * The caller is taken to be the loudest voice that lasts. */
#pragma once

#include "models/speech/caller/speech_block.h"

/* The caller's level among blocks of one recording, in dBFS. As in gated loudness measures, blocks
 * far below the loudest do not count, however many they are. */
float level_of_caller(Blocks blocks);

/* Sets each block's `loud` and `audible`, each by a Viterbi search over two states: above a
 * threshold, and below. A change of state has a cost, so a soft syllable stays with its phrase.
 * Returns how many blocks, from the first, are settled. */
size_t level_mark(SpeechBlock *const *blocks, size_t count, float caller_db);
