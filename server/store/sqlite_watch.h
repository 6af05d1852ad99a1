/* Notices when something other than the daemon removes or changes the database's files. SQLite
 * does not: it goes on committing to a file that no longer has a name. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "common/base/error.h"

typedef struct {
    char path[PATH_MAX];
    struct stat status; /* as the daemon last left it */
} WatchedFile;

typedef struct {
    WatchedFile database;
    WatchedFile log;
} SqliteWatch;

/* Once both files exist. */
MUST_CHECK bool sqlite_watch_start(SqliteWatch *watch, const char *path, Error *error);

/* Fails if either file is gone or replaced, or the database has been cut short. Otherwise it takes
 * the files as they are now, and says whether the database has been written to or the log has
 * shrunk since it last did. */
MUST_CHECK bool sqlite_watch_check(SqliteWatch *watch, bool *changed, Error *error);
