#include "server/supervisor.h"

#include <systemd/sd-daemon.h>

#include "common/base/clock.h"

enum {
    PINGS_PER_INTERVAL = 3,
    STOP_MARGIN_MS = 30 * 1000
};

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Watchdog *watchdog = context;
    const char *problem = health_why_stuck(watchdog->health);
    if (!problem)
        sd_notify(0, "WATCHDOG=1");
    else if (throttle_pass(&watchdog->throttle))
        log_write(watchdog->log, LEVEL_ERROR, "not answering the watchdog: %s", problem);
}

bool watchdog_start(Watchdog *watchdog, const Health *health, const Log *log, Loop *loop,
                    Error *error)
{
    uint64_t interval_us;
    if (sd_watchdog_enabled(0, &interval_us) <= 0)
        return true;
    const int64_t period_us = (int64_t)(interval_us / PINGS_PER_INTERVAL);
    const struct timeval period = {period_us / 1000000, period_us % 1000000};
    watchdog->health = health;
    watchdog->log = log;
    watchdog->timer = event_new(loop_base(loop), -1, EV_PERSIST, on_timer, watchdog);
    return (watchdog->timer && evtimer_add(watchdog->timer, &period) == 0) ||
           error_set(error, "cannot start the watchdog's timer");
}

void watchdog_stop(Watchdog *watchdog)
{
    if (watchdog->timer)
        event_free(watchdog->timer);
}

void supervisor_ready(void)
{
    sd_notify(0, "READY=1");
}

void supervisor_reloading(void)
{
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%lld", (long long)clock_steady_us());
}

void supervisor_stopping(int64_t drain_ms)
{
    sd_notifyf(0, "STOPPING=1\nEXTEND_TIMEOUT_USEC=%lld",
               (long long)(drain_ms + STOP_MARGIN_MS) * 1000);
}
