/* A block of audio as the gate analyses it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "models/simd/isa.h"

enum {
    GATE_BLOCK_SAMPLES = 2048, /* the gate gives one answer for each block */
    BLOCK_FRAME_SAMPLES = 256,
    BLOCK_HOP_SAMPLES = GATE_BLOCK_SAMPLES / LANES,
    BLOCK_SPAN_SAMPLES = GATE_BLOCK_SAMPLES + BLOCK_FRAME_SAMPLES - BLOCK_HOP_SAMPLES,
    BLOCK_BINS = BLOCK_FRAME_SAMPLES / 2 + 1,
    BLOCK_CUES = 48,
    BLOCK_LOOK_AHEAD = 2 /* blocks that the gate hears before it answers */
};

/* The energy of a frame whose RMS is 32768. */
#define BLOCK_FULL_SCALE_ENERGY 1.493e13F

typedef struct {
    Lanes power[BLOCK_BINS];
    Lanes energy;           /* of each frame, within the telephone band */
    Lanes cues[BLOCK_CUES]; /* what the classifier sees */
    const int16_t *samples;
    size_t index;        /* from 0 in each recording */
    bool settled_speech; /* the answer for the block BLOCK_LOOK_AHEAD before this one, if any */
    float settled_odds;  /* the classifier's log odds for that answer */
} Block;
