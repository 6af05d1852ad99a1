#include "models/speech/caller/level.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/speech/caller/viterbi.h"

enum {
    BINS = 100,         /* a decibel each, down from 0 dBFS */
    LASTING_BLOCKS = 6, /* fewer loud ones are a cough or a knock */
    RANGE_DB = 12,      /* below those, of the blocks that count */
    MOST_UNDECIDED_BLOCKS = 6,
    BATCH_BLOCKS = 4096 /* searched at once; only a whole file has more */
};
static const float LOUDER_SHARE = 0.4F; /* of the blocks that count, above the caller's level */

/* Below the caller's level. */
static const float LOUD_MARGIN_DB = 10;
static const float AUDIBLE_MARGIN_DB = 21;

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

float level_of_caller(Blocks blocks)
{
    float histogram[BINS] = {0};
    size_t total = 0;
    for (size_t i = 0; i < blocks.count; i++) {
        const SpeechBlock *block = blocks.items[i];
        /* What the echo detector leaves of a loud echo must not set the level. */
        if (block->left_out || __builtin_popcount(block->echo) > LANES / 2)
            continue;
        histogram[(size_t)MIN(MAX(-block->level_db, 0), BINS - 1)]++;
        total++;
    }
    const float top = depth_of(histogram, (float)MIN(LASTING_BLOCKS, total / 4 + 1));
    float counted = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        counted += histogram[bin] * MIN(MAX(top + RANGE_DB - (float)bin, 0), 1);
    return total ? -depth_of(histogram, LOUDER_SHARE * counted) : -BINS;
}

static size_t find_above(SpeechBlock *const *blocks, size_t count, float threshold_db, bool *above)
{
    float evidence[BATCH_BLOCKS];
    for (size_t i = 0; i < count; i++) {
        const float excess = blocks[i]->left_out ? 0 : blocks[i]->level_db - threshold_db;
        evidence[i] = MIN(MAX(excess, -MOST_AGAINST_DB), MOST_FOR_DB);
    }
    return viterbi_two_states(evidence, count, SWITCH_COST_DB, above);
}

size_t level_mark(SpeechBlock *const *blocks, size_t count, float caller_db)
{
    size_t decided = MAX(count, MOST_UNDECIDED_BLOCKS) - MOST_UNDECIDED_BLOCKS;
    for (size_t first = 0; first < count; first += BATCH_BLOCKS) {
        SpeechBlock *const *batch = blocks + first;
        const size_t size = MIN(count - first, BATCH_BLOCKS);
        bool loud[BATCH_BLOCKS], audible[BATCH_BLOCKS];
        const size_t certain = find_above(batch, size, caller_db - LOUD_MARGIN_DB, loud);
        decided = MAX(decided, first + certain);
        find_above(batch, size, caller_db - AUDIBLE_MARGIN_DB, audible);
        for (size_t i = 0; i < size; i++) {
            batch[i]->loud = loud[i] && !batch[i]->left_out;
            batch[i]->audible = audible[i] && !batch[i]->left_out;
        }
    }
    return decided;
}
