/* What the daemon tells systemd. Without systemd, all of it does nothing. */
#pragma once

#include "server/operations/health.h"

/* Start it zeroed. */
typedef struct {
    const Health *health;
    const Log *log;
    struct event *timer;
    Throttle throttle;
} Watchdog;

/* Pings for as long as no thread is stuck. `loop` is that of `health`. */
MUST_CHECK bool watchdog_start(Watchdog *watchdog, const Health *health, const Log *log, Loop *loop,
                               Error *error);
void watchdog_stop(Watchdog *watchdog);

void supervisor_ready(void);
void supervisor_reloading(void);

/* Asks for time enough to drain. */
void supervisor_stopping(int64_t drain_ms);
