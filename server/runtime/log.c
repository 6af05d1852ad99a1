#include "server/runtime/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/console/text.h"

enum {
    THROTTLE_MS = 5000
};

static const struct {
    const char *name;
    int priority;
} LEVELS[] = {
    [LEVEL_ERROR] = {"error", LOG_ERR},
    [LEVEL_WARNING] = {"warning", LOG_WARNING},
    [LEVEL_INFO] = {"info", LOG_INFO},
    [LEVEL_DEBUG] = {"debug", LOG_DEBUG},
};

/* A process inherits $JOURNAL_STREAM even if its standard error has since been redirected. */
static bool writes_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[48];
    if (!journal || fstat(STDERR_FILENO, &status) != 0)
        return false;
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(journal, own) == 0;
}

void log_init(Log *log, Level level)
{
    log->level = level;
    log->journal = writes_to_journal();
}

void log_write(const Log *log, Level level, const char *format, ...)
{
    if (level > log->level)
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (log->journal) {
        fprintf(stderr, "<%d>%s\n", LEVELS[level].priority, TEXT_ESCAPED(text));
        return;
    }
    char stamp[32];
    const time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    fprintf(stderr, "%s %s: %s\n", stamp, LEVELS[level].name, TEXT_ESCAPED(text));
}

bool throttle_pass(Throttle *throttle)
{
    const int64_t now_ms = clock_steady_ms();
    int64_t until_ms = throttle->quiet_until_ms;
    return now_ms >= until_ms && atomic_compare_exchange_strong(&throttle->quiet_until_ms,
                                                                &until_ms, now_ms + THROTTLE_MS);
}
