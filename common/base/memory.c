#include "common/base/memory.h"

#include <string.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 64,
    HUGE_PAGE_BYTES = 2 << 20,
    FIRST_CAPACITY = 16
};

static void *out_of_memory(size_t count, size_t size, Error *error)
{
    error_format(error, "out of memory for %zu items of %zu bytes", count, size);
    return NULL;
}

void *memory_new(size_t count, size_t size, Error *error)
{
    size_t bytes = 0;
    void *memory = NULL;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        posix_memalign(&memory, bytes < HUGE_PAGE_BYTES ? ALIGNMENT : HUGE_PAGE_BYTES,
                       MAX(bytes, 1)) != 0)
        return out_of_memory(count, size, error);
    if (bytes >= HUGE_PAGE_BYTES) /* all of it is about to be touched, so none is wasted */
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

void *memory_grow(void *items, size_t *capacity, size_t count, size_t size, Error *error)
{
    if (items && count <= *capacity)
        return items;
    const size_t wanted = MAX(MAX(count, 2 * *capacity), FIRST_CAPACITY);
    void *grown = reallocarray(items, wanted, size);
    if (!grown)
        return out_of_memory(wanted, size, error);
    *capacity = wanted;
    return grown;
}

void memory_wipe_free(void *memory, size_t size)
{
    if (memory)
        explicit_bzero(memory, size);
    free(memory);
}
