/* A parallel loop for offline work. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

enum {
    PARALLEL_MAX_THREADS = 256
};

/* `worker` is below the thread count and belongs to one thread, so it can index scratch space. */
typedef bool (*ParallelTask)(void *context, size_t item, size_t worker, Error *error);

/* The cores that this process may use. */
size_t parallel_cores(void);

/* Runs `task` on every item below `count`. After a failure no more items start, and the error is
 * that of the lowest failed item. */
MUST_CHECK bool parallel_for(size_t threads, size_t count, ParallelTask task, void *context,
                             Error *error);
