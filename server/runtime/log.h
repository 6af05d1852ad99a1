/* One line per event on standard error, from any thread. Never give it a secret or a speaker id. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_INFO,
    LEVEL_DEBUG,
} Level;

typedef struct {
    _Atomic Level level;
    bool journal; /* lines start with a syslog priority in place of the time */
} Log;

/* Start it zeroed. */
typedef struct {
    _Atomic int64_t quiet_until_ms;
} Throttle;

void log_init(Log *log, Level level);

void log_write(const Log *log, Level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* True at most once in five seconds, for events that a client or an outage can repeat. */
bool throttle_pass(Throttle *throttle);
