#include "common/console/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/console/text.h"

#define ERASE_LINE "\r\033[K"
#define REDRAW_SECONDS 0.1
#define ESTIMATE_AFTER_SECONDS 1.0

static double now_seconds(void)
{
    return (double)clock_steady_us() / 1e6;
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void draw(Progress *progress)
{
    static const char bar[] = "########################";
    const int width = sizeof bar - 1;
    const double share = MIN((double)progress->done / (double)MAX(progress->total, 1), 1);
    progress->drawn_seconds = now_seconds();
    const double spent_seconds = progress->drawn_seconds - progress->start_seconds;
    char time_left[48] = "";
    if (share > 0 && spent_seconds >= ESTIMATE_AFTER_SECONDS) {
        const long seconds = (long)(spent_seconds * (1 - share) / share) + 1;
        snprintf(time_left, sizeof time_left, "  %ld:%02ld left", seconds / 60, seconds % 60);
    }
    char line[256];
    snprintf(line, sizeof line, "%s [%-*.*s] %3d%%%s", progress->label, width, (int)(share * width),
             bar, (int)(share * 100), time_left);
    fprintf(stderr, ERASE_LINE "%.*s", terminal_columns() - 1, line);
}

void progress_start(Progress *progress, const char *label, size_t total)
{
    const char *terminal = getenv("TERM");
    *progress = (Progress){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .label = label,
        .total = total,
        .start_seconds = now_seconds(),
        .visible = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
    };
    if (progress->visible)
        draw(progress);
}

void progress_advance(Progress *progress, size_t steps)
{
    if (!progress || !progress->visible)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->done += steps;
    if (now_seconds() - progress->drawn_seconds >= REDRAW_SECONDS)
        draw(progress);
    pthread_mutex_unlock(&progress->lock);
}

void progress_note(Progress *progress, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&progress->lock);
    fprintf(stderr, "%s%s\n", progress->visible ? ERASE_LINE : "", TEXT_ESCAPED(line));
    if (progress->visible)
        draw(progress);
    pthread_mutex_unlock(&progress->lock);
}

void progress_finish(Progress *progress)
{
    if (progress->visible)
        fputs(ERASE_LINE, stderr);
    pthread_mutex_destroy(&progress->lock);
}
