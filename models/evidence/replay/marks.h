/* What fingerprints are made of. A frame's mark has a bit for each of 64 bins from 340 to 2300 Hz:
 * whether that bin stands out from its two neighbours more, or less, than it did 64 ms before. That
 * follows the moves of the harmonics, and leaves out loudness and the spectrum's envelope. */
#pragma once

#include "models/speech/gate/block.h"

enum {
    MARK_BITS = 64,
    MARK_BINS = MARK_BITS + 2
};

typedef struct {
    uint64_t bits;
    uint64_t firm; /* the bits whose change was large, which noise seldom flips */
} Mark;

/* Start it zeroed. */
typedef struct {
    Lanes power[MARK_BINS];
    float firm_change; /* the least that counts as large; it sinks slowly, so pauses count little */
} MarkHistory;

typedef struct {
    void (*mark)(MarkHistory *history, const Block *block, Mark marks[LANES]);
} MarkKernels;

ISA_TABLES(MarkKernels, mark_kernels)
