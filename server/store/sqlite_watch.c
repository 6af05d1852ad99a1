#include "server/store/sqlite_watch.h"

#include <errno.h>
#include <string.h>

#define LOST "; nothing more is stored until it is put back or restored"

static bool start(WatchedFile *file, const char *path, const char *suffix, Error *error)
{
    snprintf(file->path, sizeof file->path, "%s%s", path, suffix);
    return stat(file->path, &file->status) == 0 ||
           error_set(error, "%s: %s", file->path, strerror(errno));
}

bool sqlite_watch_start(SqliteWatch *watch, const char *path, Error *error)
{
    return start(&watch->database, path, "", error) && start(&watch->log, path, "-wal", error);
}

static bool find(const WatchedFile *file, struct stat *now, Error *error)
{
    if (stat(file->path, now) != 0)
        return error_set(error, "%s is gone (%s)" LOST, file->path, strerror(errno));
    return (now->st_ino == file->status.st_ino && now->st_dev == file->status.st_dev) ||
           error_set(error, "%s has been replaced by another file" LOST, file->path);
}

bool sqlite_watch_check(SqliteWatch *watch, bool *changed, Error *error)
{
    struct stat database, log;
    const struct stat *before = &watch->database.status;
    if (!find(&watch->database, &database, error) || !find(&watch->log, &log, error))
        return false;
    if (database.st_size < before->st_size)
        return error_set(error, "%s has been truncated" LOST, watch->database.path);
    *changed = database.st_mtim.tv_sec != before->st_mtim.tv_sec ||
               database.st_mtim.tv_nsec != before->st_mtim.tv_nsec ||
               log.st_size < watch->log.status.st_size;
    watch->database.status = database;
    watch->log.status = log;
    return true;
}
