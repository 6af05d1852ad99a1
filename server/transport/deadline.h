/* A timer for a deadline that moves with every packet. Deadlines are absolute, so a peer gains
 * nothing by sending a byte now and then. */
#pragma once

#include "server/runtime/loop.h"

typedef struct {
    int64_t due_ms;    /* on the steady clock */
    const char *fault; /* what the peer did wrong by then, or NULL for a mere wake-up */
} Deadline;

#define DEADLINE_NONE ((Deadline){INT64_MAX, NULL})

static inline Deadline deadline_earlier(Deadline a, Deadline b)
{
    return a.due_ms < b.due_ms ? a : b;
}

/* Start it zeroed. */
typedef struct {
    struct event *event;
    int64_t armed_ms;
} DeadlineTimer;

MUST_CHECK bool deadline_timer_init(DeadlineTimer *timer, Loop *loop, event_callback_fn callback,
                                    void *context);

/* Also after a failure. */
void deadline_timer_destroy(DeadlineTimer *timer);

/* The timer is only ever moved earlier, so most packets leave it alone. */
void deadline_timer_arm(DeadlineTimer *timer, Deadline deadline);

/* For the callback. If the deadline has moved on, it sets the timer again. */
bool deadline_timer_is_due(DeadlineTimer *timer, Deadline deadline);
