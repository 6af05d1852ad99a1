#include "server/runtime/arena.h"

#include <stdint.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    BLOCK_BYTES = 32768
};

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t size;
    size_t used;
    uint8_t bytes[];
} Block;

static void *reserve(Arena *arena, size_t size, Error *error)
{
    size = ROUND_UP(size, sizeof(uint64_t));
    Block *block = arena->newest;
    if (!block || size > block->size - block->used) {
        const size_t room = MAX(size, BLOCK_BYTES);
        block = malloc(sizeof *block + room);
        if (!block) {
            error_format(error, "out of memory");
            return NULL;
        }
        *block = (Block){.older = arena->newest, .size = room};
        arena->newest = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void *arena_take(Arena *arena, size_t count, size_t size, Error *error)
{
    void *piece = reserve(arena, count * size, error);
    return piece ? memset(piece, 0, count * size) : NULL;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size, Error *error)
{
    char *copy = reserve(arena, size + 1, error);
    if (!copy)
        return NULL;
    copy[size] = 0;
    return size ? memcpy(copy, bytes, size) : copy;
}

void arena_clear(Arena *arena)
{
    while (arena->newest) {
        Block *block = arena->newest;
        arena->newest = block->older;
        memory_wipe_free(block, sizeof *block + block->used);
    }
}
