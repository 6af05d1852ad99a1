/* The options --since and --until. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

#define TIME_HELP                                                                                  \
    "TIME is a date, or a date and time as in 2027-01-31T14:30:00+01:00; without a zone it is "    \
    "UTC."

/* Leaves `*time_ms` as it is if `text` is NULL. */
MUST_CHECK bool period_parse_time(const char *text, uint64_t *time_ms, Error *error);
