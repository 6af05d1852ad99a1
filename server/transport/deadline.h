/* A timer for a deadline that moves with every packet. Deadlines are absolute, so a peer gains
 * nothing by sending a byte now and then. */
#pragma once

#include "server/runtime/loop.h"

typedef struct {
    int64_t due_ms;    /* on the steady clock */
    const char *fault; /* NULL if reaching it is nobody's */
} Deadline;

/* Start it zeroed. */
typedef struct {
    struct event *timer;
    int64_t armed_ms;
} Alarm;

MUST_CHECK bool alarm_init(Alarm *alarm, Loop *loop, event_callback_fn ring, void *context);

/* Also after a failure. */
void alarm_destroy(Alarm *alarm);

/* Has it ring by the deadline. Ringing early does no harm, so most calls leave the timer alone. */
void alarm_keep(Alarm *alarm, Deadline deadline);

/* For when it rings. If that was early, it is set again. */
bool alarm_is_due(Alarm *alarm, Deadline deadline);
