#include "models/speaker/excerpt.h"

#include <string.h>

#include "models/base/memory.h"

enum {
    CAPACITY = 1536
};

struct Excerpt {
    size_t stride;
    size_t seen;
    size_t spacing; /* one frame in this many is kept */
    size_t count;
    uint16_t values[]; /* the upper halves of floats */
};

static size_t excerpt_bytes(size_t stride)
{
    return sizeof(Excerpt) + CAPACITY * stride * sizeof(uint16_t);
}

Excerpt *excerpt_new(const FrontEndPlan *plan, Error *error)
{
    Excerpt *excerpt = memory_new(1, excerpt_bytes(plan->stride), error);
    if (excerpt) {
        excerpt->stride = plan->stride;
        excerpt->spacing = 1;
    }
    return excerpt;
}

void excerpt_free(Excerpt *excerpt)
{
    if (excerpt)
        memory_wipe_free(excerpt, excerpt_bytes(excerpt->stride));
}

static void thin(Excerpt *excerpt)
{
    excerpt->spacing *= 2;
    excerpt->count /= 2;
    for (size_t i = 1; i < excerpt->count; i++)
        memcpy(excerpt->values + i * excerpt->stride, excerpt->values + 2 * i * excerpt->stride,
               excerpt->stride * sizeof(uint16_t));
}

void excerpt_add(Excerpt *excerpt, Frames frames)
{
    for (size_t f = 0; f < frames.count; f++) {
        if (excerpt->seen++ % excerpt->spacing != 0)
            continue;
        if (excerpt->count == CAPACITY)
            thin(excerpt);
        uint16_t *values = excerpt->values + excerpt->count++ * excerpt->stride;
        for (size_t d = 0; d < excerpt->stride; d++) {
            uint32_t bits = 0;
            memcpy(&bits, &frames.rows[f * excerpt->stride + d], sizeof bits);
            values[d] = (uint16_t)((bits + 0x8000) >> 16);
        }
    }
}

size_t excerpt_frames(const Excerpt *excerpt)
{
    return excerpt->count;
}

void excerpt_read(const Excerpt *excerpt, size_t first, size_t count, float *rows)
{
    for (size_t i = 0; i < count * excerpt->stride; i++) {
        const uint32_t bits = (uint32_t)excerpt->values[first * excerpt->stride + i] << 16;
        memcpy(&rows[i], &bits, sizeof bits);
    }
}
