/* The memory that a connection's next packet is likely to touch. Between two packets of a call all
 * of it leaves the caches, and following its pointers one by one would cost more than the packet's
 * own work. Fetched together, it arrives while the socket is read. */
#pragma once

#include <stddef.h>

enum {
    FOOTPRINT_PLACES = 10
};

/* They are never read through, so they may be stale. A NULL ends them. */
typedef struct {
    const void *places[FOOTPRINT_PLACES];
} Footprint;

static inline void footprint_fetch(const Footprint *footprint)
{
    for (size_t i = 0; i < FOOTPRINT_PLACES && footprint->places[i]; i++)
        __builtin_prefetch(footprint->places[i]);
}
