/* Resampling would erase the patterns of wrongly decoded audio, and can leave something that passes
 * for speech. A witness judges the samples on their way into a resampler. While they are wrong, it
 * puts a stretch that shows it in place of the output, again and again. That is never speech, and
 * the quality check names it, whichever program did the resampling. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/audio/format.h"

/* Start it zeroed, but for the rates. */
typedef struct {
    uint32_t input_hz;
    uint32_t output_hz;
    uint64_t input_count;
    uint64_t output_count;
    int16_t stretch[FORMAT_SAMPLES];
    size_t filled;
    int doubt;
    uint64_t wrong_from; /* in the output */
    uint64_t wrong_until;
    int16_t evidence[FORMAT_SAMPLES];
} Witness;

void witness_watch(Witness *witness, const int16_t *input, size_t count);

/* Takes all of the output, in order, each sample after the input of its time. */
void witness_mark(Witness *witness, int16_t *output, size_t count);
