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
    bool loud;        /* not left out, and in a stretch that is near the caller's level */
    bool audible;     /* likewise, but as far below it as another caller might be */
    bool read;
} SpeechBlock;

/* In order of position. */
typedef struct {
    const SpeechBlock *const *items;
    size_t count;
} Blocks;

static inline Blocks blocks_first(Blocks blocks, size_t most)
{
    return (Blocks){blocks.items, blocks.count < most ? blocks.count : most};
}

static inline Blocks blocks_last(Blocks blocks, size_t most)
{
    return blocks.count < most ? blocks : (Blocks){blocks.items + blocks.count - most, most};
}

/* How many come before a position. */
static inline size_t blocks_before(Blocks blocks, size_t position)
{
    size_t count = 0;
    while (count < blocks.count && blocks.items[count]->position < position)
        count++;
    return count;
}
