/* A job that any thread may post to its loop, any number of times. It is queued at most once. */
#pragma once

#include <stdatomic.h>

#include "server/runtime/loop.h"

typedef struct {
    Job job; /* clears `posted` first */
    Loop *loop;
    atomic_bool posted;
} Wakeup;

static inline void wakeup_post(Wakeup *wakeup)
{
    if (!atomic_exchange(&wakeup->posted, true))
        loop_post(wakeup->loop, &wakeup->job);
}
