#include "client/cli/period.h"

#include <time.h>

#include "common/base/memory.h"

bool period_parse_time(const char *text, uint64_t *time_ms, Error *error)
{
    static const char *const FORMATS[] = {
        "%Y-%m-%d",       "%Y-%m-%dT%H:%M",    "%Y-%m-%dT%H:%M:%S",   "%Y-%m-%dT%H:%M:%S%z",
        "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S%z",
    };
    for (size_t i = 0; text && i < COUNT_OF(FORMATS); i++) {
        struct tm fields = {0};
        const char *end = strptime(text, FORMATS[i], &fields);
        const long offset_seconds = fields.tm_gmtoff;
        const int day = fields.tm_mday;
        const time_t seconds = timegm(&fields) - offset_seconds;
        if (end && !*end && fields.tm_mday == day && seconds >= 0) {
            *time_ms = MAX((uint64_t)seconds * 1000, 1); /* 0 would mean no filter */
            return true;
        }
    }
    return !text ||
           error_set(error, "'%s' is not a time such as 2027-01-31 or 2027-01-31T14:30:00Z", text);
}
