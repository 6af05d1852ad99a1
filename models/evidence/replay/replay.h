/* The search for a live call's marks among stored ones. */
#pragma once

#include "models/evidence/replay/marks.h"

enum {
    REPLAY_STRIDE_FRAMES = 4, /* one frame's bits in this many are stored */
    REPLAY_MARGIN = 32,       /* zeros that must stand before and after the stored bits */
};

typedef struct {
    /* Whether `live`, which has a mark for every frame, repeats a stretch of `stored`, which has
     * zeros where there was no speech. */
    bool (*search)(const Mark *live, size_t frames, const uint64_t *stored, size_t stored_count);
} ReplayKernels;

ISA_TABLES(ReplayKernels, replay_kernels)
