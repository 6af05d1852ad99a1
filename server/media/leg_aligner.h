/* Pairs up two mu-law legs that arrive apart, by their positions in the call. Every sample of the
 * caller's is written once and in order, beside the far leg's sample of that moment. The caller's
 * leg waits only briefly: where the far one is missing or late, silence stands in for it. */
#pragma once

#include "common/base/bytes.h"

enum {
    LEG_WAIT_SAMPLES = 2048,
    LEG_FAR_SAMPLES = 16384 /* how far the far leg may run ahead */
};

/* Set the first two, and zero the rest. */
typedef struct {
    void (*write)(void *context, Span pairs);
    void *context;
    int64_t near_end; /* the position after each leg's latest sample */
    int64_t far_end;
    size_t waiting;
    uint8_t near[LEG_WAIT_SAMPLES]; /* both are rings, indexed by position */
    uint8_t far[LEG_FAR_SAMPLES];
} LegAligner;

void legs_add_near(LegAligner *legs, int64_t position, Span samples);
void legs_add_far(LegAligner *legs, int64_t position, Span samples);

/* Writes the samples that are still waiting. */
void legs_flush(LegAligner *legs);
