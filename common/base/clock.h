/* The two clocks: the calendar's, which may be wrong or jump, and a steady one for intervals. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_read_us(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_calendar_ms(void)
{
    return clock_read_us(CLOCK_REALTIME) / 1000;
}

static inline int64_t clock_steady_us(void)
{
    return clock_read_us(CLOCK_MONOTONIC);
}

static inline int64_t clock_steady_ms(void)
{
    return clock_steady_us() / 1000;
}
