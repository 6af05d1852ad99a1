/* A value over the frames of this block and the last, so that any delay is one unaligned load. For
 * kernel files only. */
#pragma once

#include "models/simd/vector.h"

typedef struct {
    _Alignas(64) float frames[2 * LANES];
} Track;

/* The vector from `lane` of this block, as it was `delay` frames earlier. */
INLINE Floats track_load(const Track *track, size_t lane, size_t delay)
{
    return load(track->frames + LANES + lane - delay);
}

/* Joins each value's last block to this one, which then becomes the last. */
INLINE void tracks_join(Lanes *last, const Lanes *now, size_t count, Track *tracks)
{
    for (size_t i = 0; i < count; i++) {
        UNROLL
        for (size_t lane = 0; lane < LANES; lane += WIDTH) {
            const Floats value = load(now[i].lane + lane);
            store(tracks[i].frames + lane, load(last[i].lane + lane));
            store(tracks[i].frames + LANES + lane, value);
            store(last[i].lane + lane, value);
        }
    }
}
