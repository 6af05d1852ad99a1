/* Allocation that reports failure, and small helpers for arrays. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN, MAX, howmany */

#include "common/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ROUND_UP(value, unit) (howmany(value, unit) * (unit))

/* Zeroed and aligned for any vector. Release it with free(). */
MUST_CHECK void *memory_new(size_t count, size_t size, Error *error);

/* Returns `items` with room for at least `count`, doubling `*capacity` as needed; new room is not
 * zeroed. On failure `items` is still the caller's. */
MUST_CHECK void *memory_grow(void *items, size_t *capacity, size_t count, size_t size,
                             Error *error);

/* Wipes and frees memory that held a secret or a voice. Takes NULL. */
void memory_wipe_free(void *memory, size_t size);
