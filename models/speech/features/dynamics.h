/* Filtering over time: RASTA on the sources, then each feature's delta. It works a block of LANES
 * frames behind its input, and repeats the first and last frames beyond the ends. */
#pragma once

#include "models/speech/features/plan.h"

enum {
    RASTA_TAPS = 5
};

/* One source's recent values. */
typedef struct {
    float blocks[3 * LANES];          /* the previous, current and next */
    float unfiltered[RASTA_TAPS - 1]; /* RASTA's latest inputs */
} Series;

/* Moves on by a block whose first `frames` lanes hold audio: 0 once the audio has ended. */
void dynamics_advance(const FrontEndPlan *plan, Series *series, const Lanes *sources, size_t frames,
                      bool first);

/* Writes the LANES rows of the block before the latest. */
void dynamics_features(const FrontEndPlan *plan, const Series *series, float *rows);
