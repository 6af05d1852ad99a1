#include "server/transport/deadline.h"

#include "common/base/clock.h"

bool alarm_init(Alarm *alarm, Loop *loop, event_callback_fn ring, void *context)
{
    alarm->timer = evtimer_new(loop_base(loop), ring, context);
    return alarm->timer != NULL;
}

void alarm_destroy(Alarm *alarm)
{
    if (alarm->timer)
        event_free(alarm->timer);
}

void alarm_keep(Alarm *alarm, Deadline deadline)
{
    if (alarm->armed_ms && alarm->armed_ms <= deadline.due_ms)
        return;
    alarm->armed_ms = deadline.due_ms;
    timer_set(alarm->timer, deadline.due_ms);
}

bool alarm_is_due(Alarm *alarm, Deadline deadline)
{
    alarm->armed_ms = 0;
    const bool due = clock_steady_ms() >= deadline.due_ms;
    if (!due)
        alarm_keep(alarm, deadline);
    return due;
}
