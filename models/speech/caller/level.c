#include "models/speech/caller/level.h"

#include <math.h>

#include "common/base/memory.h"

enum {
    BINS = 100,         /* a decibel each, down from 0 dBFS */
    LASTING_BLOCKS = 6, /* fewer loud ones are a cough or a knock */
    RANGE_DB = 12,      /* below those, of the blocks that count */
    MOST_UNDECIDED_BLOCKS = 6
};
static const float LOUDER_SHARE = 0.4F; /* of the blocks that count, above the caller's level */

/* A block's evidence is its level above the threshold, within these limits. The caller's own pauses
 * are far below it, so no one block counts for much against them. */
static const float MOST_FOR_DB = 12;
static const float MOST_AGAINST_DB = 2.7F;
static const float SWITCH_COST_DB = 6;

/* How far down the histogram `rank` blocks reach. */
static float depth_of(const float *histogram, float rank)
{
    size_t bin = 0;
    for (; bin < BINS - 1 && histogram[bin] < rank; bin++)
        rank -= histogram[bin];
    return (float)bin + rank / MAX(histogram[bin], 1);
}

float level_of_caller(SpeechBlock *const *blocks, size_t count)
{
    float histogram[BINS] = {0};
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        /* What the echo detector leaves of a loud echo must not set the level. */
        if (blocks[i]->left_out || __builtin_popcount(blocks[i]->echo) > LANES / 2)
            continue;
        histogram[(size_t)MIN(MAX(-blocks[i]->level_db, 0), BINS - 1)]++;
        total++;
    }
    const float top = depth_of(histogram, (float)MIN(LASTING_BLOCKS, total / 4 + 1));
    float counted = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        counted += histogram[bin] * MIN(MAX(top + RANGE_DB - (float)bin, 0), 1);
    return total ? -depth_of(histogram, LOUDER_SHARE * counted) : -BINS;
}

/* With two states, the search need only keep the lead of one over the other. Once that exceeds the
 * cost of a switch, every best path so far ends in the leading state. */
size_t level_mark_loud(SpeechBlock *const *blocks, size_t count, float threshold_db)
{
    float lead = 0;
    size_t decided = 0;
    for (size_t i = 0; i < count; i++) {
        const float excess = blocks[i]->left_out ? -INFINITY : blocks[i]->level_db - threshold_db;
        lead = MIN(MAX(lead, -SWITCH_COST_DB), SWITCH_COST_DB) +
               MIN(MAX(excess, -MOST_AGAINST_DB), MOST_FOR_DB);
        if (fabsf(lead) > SWITCH_COST_DB || i - decided >= MOST_UNDECIDED_BLOCKS)
            for (; decided <= i; decided++)
                blocks[decided]->loud = lead > 0;
    }
    for (size_t i = decided; i < count; i++)
        blocks[i]->loud = lead > 0;
    return decided;
}
