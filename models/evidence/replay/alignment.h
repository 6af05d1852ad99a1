/* Finds a stretch of any stored fingerprint in a live call's frame hashes. */
#pragma once

#include "models/evidence/replay/frame_hash.h"

enum {
    REPLAY_STRIDE_FRAMES = 4, /* one frame's bits in this many are stored */
    REPLAY_MARGIN = 32,       /* zeros that must stand before and after the stored bits */
};

typedef struct {
    const uint64_t *words; /* zeros where there was no speech */
    size_t count;          /* below 65,000 */
} StoredBits;

/* The hashes that a query needs room for. */
static inline size_t replay_room(size_t frames)
{
    return frames + frames / 4 + LANES;
}

typedef struct {
    const FrameHash *live; /* one for every frame */
    size_t frames;
    const StoredBits *stored; /* of each fingerprint */
    size_t stored_count;
    double speed;    /* at which the stored speech would have been played, from 0.85 to 1.15 */
    FrameHash *room; /* for the search's own use */

    /* Gets each run of live frames that repeats, in no order. NULL stops at the first. */
    void (*on_run)(void *context, size_t first, size_t end);
    void *context;
} ReplayQuery;

typedef struct {
    /* Whether the live hashes repeat a stretch of the stored ones. */
    bool (*search)(const ReplayQuery *query);
} ReplayKernels;

ISA_TABLES(ReplayKernels, replay_kernels)
