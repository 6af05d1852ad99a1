/* A value over the frames of this block and the last, so that any delay is one unaligned load. For
 * kernel files only. */
#pragma once

#include "models/simd/vector.h"

typedef struct {
    _Alignas(64) float frames[2 * LANES];
} DelayLine;

/* The vector from `lane` of this block, as it was `delay` frames earlier. */
INLINE Floats delayed(const DelayLine *line, size_t lane, size_t delay)
{
    return load(line->frames + LANES + lane - delay);
}

/* Fills each line from `last` and `now`, then copies `now` to `last`. */
INLINE void delay_lines_advance(Lanes *last, const Lanes *now, size_t count, DelayLine *lines)
{
    for (size_t i = 0; i < count; i++) {
        UNROLL
        for (size_t lane = 0; lane < LANES; lane += WIDTH) {
            const Floats value = load(now[i].lane + lane);
            store(lines[i].frames + lane, load(last[i].lane + lane));
            store(lines[i].frames + LANES + lane, value);
            store(last[i].lane + lane, value);
        }
    }
}
