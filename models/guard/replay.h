/* The search for a live call's marks among stored ones. */
#pragma once

#include "models/guard/marks.h"

enum {
    REPLAY_STRIDE_FRAMES = 4, /* one frame's bits in this many are stored */
    REPLAY_MARGIN = 32,       /* zeros that must stand before and after the stored bits */
};

/* `live` has a mark for every frame; `stored` has zeros where there was no speech. */
bool replay_found(const Mark *live, size_t frames, const uint64_t *stored, size_t stored_count);
