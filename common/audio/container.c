#include "common/audio/container.h"

#include "common/base/memory.h"

#define MAX_BLOCK_UNITS 0x7ffff000 /* libsndfile counts a body's bytes and frames in an int */

bool container_set_body(Container *container, Source *source, uint64_t declared_size, Error *error)
{
    const uint32_t block_bytes = container->block_bytes;
    if (!source_fill(source, block_bytes ? container->body_offset + block_bytes : SOURCE_ALL,
                     error))
        return false;
    uint64_t size = declared_size ? declared_size : SOURCE_ALL;
    if (source->ended)
        size = MIN(size, source->size - MIN(source->size, container->body_offset));
    if (block_bytes)
        size =
            MIN(size / block_bytes, MAX_BLOCK_UNITS / MAX(block_bytes, container->block_frames)) *
            block_bytes;
    container->body_size = size;
    return true;
}

uint64_t container_frames_ready(const Container *container, const Source *source)
{
    if (!container->block_bytes)
        return UINT64_MAX;
    const uint64_t arrived = source->size - MIN(source->size, container->body_offset);
    const uint64_t frames =
        MIN(arrived, container->body_size) / container->block_bytes * container->block_frames;
    return container->frame_limit ? MIN(frames, container->frame_limit) : frames;
}
