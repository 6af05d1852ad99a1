/* Prefetching. A call's state leaves the CPU's caches between two packets, and the misses would
 * cost more than the packet's own work, so its addresses are prefetched while the socket is read.
 */
#pragma once

#include <stddef.h>

enum {
    FOOTPRINT_PLACES = 15
};

/* The addresses are never dereferenced, so they may dangle. A NULL ends them. */
typedef struct {
    const void *places[FOOTPRINT_PLACES];
} Footprint;

static inline void footprint_fetch(const Footprint *footprint)
{
    for (size_t i = 0; i < FOOTPRINT_PLACES && footprint->places[i]; i++)
        __builtin_prefetch(footprint->places[i]);
}
