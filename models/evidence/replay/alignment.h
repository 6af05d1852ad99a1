/* Finds a stretch of a stored fingerprint in a live call's frame hashes. */
#pragma once

#include "models/evidence/replay/frame_hash.h"

enum {
    REPLAY_STRIDE_FRAMES = 4, /* one frame's bits in this many are stored */
    REPLAY_MARGIN = 32,       /* zeros that must stand before and after the stored bits */
};

typedef struct {
    /* Whether `live`, which has a hash for every frame, repeats a stretch of `stored`, which has
     * zeros where there was no speech. */
    bool (*search)(const FrameHash *live, size_t frames, const uint64_t *stored,
                   size_t stored_count);
} ReplayKernels;

ISA_TABLES(ReplayKernels, replay_kernels)
