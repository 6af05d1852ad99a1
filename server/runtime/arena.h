/* Memory that is taken piece by piece and released all at once. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

/* Start it zeroed. */
typedef struct {
    struct ArenaBlock *newest;
} Arena;

/* Zeroed, and aligned for any scalar. */
MUST_CHECK void *arena_take(Arena *arena, size_t count, size_t size, Error *error);

/* A copy with a NUL after it. */
MUST_CHECK void *arena_copy(Arena *arena, const void *bytes, size_t size, Error *error);

/* Wipes and frees all that was taken. */
void arena_clear(Arena *arena);
