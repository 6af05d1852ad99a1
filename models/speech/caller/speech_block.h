/* A quarter of a second that the gate took for speech. */
#pragma once

#include "models/speech/gate/block.h"

typedef struct {
    int16_t samples[BLOCK_SPAN_SAMPLES];
    uint16_t echo;   /* a bit for each frame that is the far leg's echo, and does not count */
    uint16_t peak;   /* the loudest of the other frames */
    float level_db;  /* of that frame, in dBFS */
    float range_db;  /* from the quietest frame to the loudest, within half a second of the block */
    size_t position; /* counts all blocks of the call, speech or not */
    size_t recording; /* from 0 */
    bool left_out;    /* found to be someone else's */
    bool loud;        /* part of a stretch that is near the caller's level */
    bool read;
} SpeechBlock;
