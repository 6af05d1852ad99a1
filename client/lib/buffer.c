#include "client/lib/buffer.h"

#include <string.h>

#include "common/base/memory.h"

uint8_t *buffer_reserve(Buffer *buffer, size_t size, Error *error)
{
    if (buffer->bytes && buffer->capacity - buffer->end >= size)
        return buffer->bytes + buffer->end;
    const size_t held = buffer_size(buffer), capacity = 2 * held + size;
    uint8_t *bytes = memory_new(capacity, 1, error);
    if (!bytes)
        return NULL;
    if (buffer->bytes)
        memcpy(bytes, buffer_front(buffer), held);
    buffer_release(buffer);
    *buffer = (Buffer){.bytes = bytes, .end = held, .capacity = capacity};
    return bytes + held;
}

bool buffer_append(Buffer *buffer, const void *bytes, size_t size, Error *error)
{
    uint8_t *room = buffer_reserve(buffer, size, error);
    if (!room)
        return false;
    memcpy(room, bytes, size);
    buffer->end += size;
    return true;
}

void buffer_consume(Buffer *buffer, size_t size)
{
    buffer->start += size;
    if (buffer->start == buffer->end)
        buffer->start = buffer->end = 0;
}

void buffer_release(Buffer *buffer)
{
    memory_wipe_free(buffer->bytes, buffer->capacity);
    *buffer = (Buffer){0};
}
