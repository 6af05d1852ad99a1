#include "server/store/sqlite_mark.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARK_FILE "last-commit"

enum {
    LINE_BYTES = 20 /* always, so that each line replaces the last in one write */
};

bool sqlite_mark_open(SqliteMark *mark, const Config *config, int64_t audited, Error *error)
{
    char line[LINE_BYTES + 1] = "";
    mark->path = state_path(config, MARK_FILE);
    mark->fd = open(mark->path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (mark->fd < 0)
        return error_set(error, "cannot open %s: %s", mark->path.text, strerror(errno));
    const long long committed = read(mark->fd, line, LINE_BYTES) > 0 ? strtoll(line, NULL, 10) : 0;
    mark->is_open = committed <= audited;
    if (mark->is_open)
        return true;
    close(mark->fd);
    return error_set(error,
                     "it lacks acknowledged changes: its audit log ends at row %lld, not %lld. Put "
                     "back the " SQLITE_FILE "-wal that the last run left, or restore a backup. To "
                     "go on without those changes, remove %s",
                     (long long)audited, committed, mark->path.text);
}

/* A failure only leaves the mark behind. */
void sqlite_mark_set(const SqliteMark *mark, int64_t audited)
{
    char line[LINE_BYTES + 2];
    snprintf(line, sizeof line, "%*lld\n", LINE_BYTES - 1, (long long)audited);
    (void)!pwrite(mark->fd, line, LINE_BYTES, 0);
}

void sqlite_mark_close(SqliteMark *mark, bool log_is_needed)
{
    if (!mark->is_open)
        return;
    close(mark->fd);
    if (!log_is_needed)
        unlink(mark->path.text);
}
