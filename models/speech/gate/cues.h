/* What the gate's classifier sees of each frame. Speech has one set of harmonics that glides and
 * breaks off several times a second; music and machines hold theirs, and noise has none. Every cue
 * is a ratio, so that level plays no part. */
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
