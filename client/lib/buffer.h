/* A queue of bytes, wiped when released since it holds tokens and voices. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

typedef struct {
    uint8_t *bytes;
    size_t start, end, capacity;
} Buffer;

/* Room for `size` more bytes, which count once `end` is moved past them. */
MUST_CHECK uint8_t *buffer_reserve(Buffer *buffer, size_t size, Error *error);

MUST_CHECK bool buffer_append(Buffer *buffer, const void *bytes, size_t size, Error *error);
void buffer_consume(Buffer *buffer, size_t size);

/* Leaves it empty and usable. */
void buffer_release(Buffer *buffer);

static inline size_t buffer_size(const Buffer *buffer)
{
    return buffer->end - buffer->start;
}

static inline const uint8_t *buffer_front(const Buffer *buffer)
{
    return buffer->bytes + buffer->start;
}
