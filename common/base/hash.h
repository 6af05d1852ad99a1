/* A hash of text for tables and for sampling. It is the same on every platform, and stored. */
#pragma once

#include "common/base/rng.h"

/* FNV-1a, mixed by SplitMix64 so that similar texts differ in every bit. It fits 63 bits. */
static inline uint64_t text_hash(const char *text)
{
    Rng mixer = {0xcbf29ce484222325};
    for (; *text; text++)
        mixer.state = (mixer.state ^ (uint8_t)*text) * 0x100000001b3;
    return rng_next(&mixer) >> 1;
}
