/* The input features of the gate's classifier: band levels, and the depth, spacing, glide and
 * persistence of the harmonics. Speech has one set of harmonics that glides and breaks off several
 * times a second; music and machines hold theirs, and noise has none. Every cue is a ratio, so
 * level plays no part. */
#pragma once

#include "models/speech/gate/block.h"

enum {
    RIPPLE_BINS = 106
};

/* Start it zeroed. */
typedef struct {
    Lanes ripple[RIPPLE_BINS];
    float peak;
} CueHistory;

typedef struct {
    /* Fills in a block's energy and cues from its power. */
    void (*describe)(CueHistory *history, Block *block);
} CueKernels;

ISA_TABLES(CueKernels, cue_kernels)
