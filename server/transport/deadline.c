#include "server/transport/deadline.h"

#include "common/base/clock.h"

bool deadline_timer_init(DeadlineTimer *timer, Loop *loop, event_callback_fn callback,
                         void *context)
{
    timer->event = evtimer_new(loop_base(loop), callback, context);
    return timer->event != NULL;
}

void deadline_timer_destroy(DeadlineTimer *timer)
{
    if (timer->event)
        event_free(timer->event);
}

void deadline_timer_arm(DeadlineTimer *timer, Deadline deadline)
{
    if (deadline.due_ms >= (timer->armed_ms ? timer->armed_ms : INT64_MAX))
        return;
    timer->armed_ms = deadline.due_ms;
    timer_set(timer->event, deadline.due_ms);
}

bool deadline_timer_is_due(DeadlineTimer *timer, Deadline deadline)
{
    timer->armed_ms = 0;
    const bool due = clock_steady_ms() >= deadline.due_ms;
    if (!due)
        deadline_timer_arm(timer, deadline);
    return due;
}
