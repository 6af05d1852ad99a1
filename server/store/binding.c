#include "server/store/binding.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "server/store/state_dir.h"

#define POSTGRESQL_FILE "uses-postgresql"
#define AFRESH_FILE "start-afresh"

static bool has_content(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

static bool check_nothing_lost(const Config *config, Error *error)
{
    if (state_has(config, AFRESH_FILE) ||
        !(has_content(config->store.key_file) || state_has(config, TOKEN_FILE) ||
          state_has(config, POSTGRESQL_FILE)))
        return true;
    const bool shared = *config->store.url;
    return error_set(error,
                     "%s is %s, though the keys or the admin token of an earlier store remain: %s"
                     "restore it from a backup. To start afresh, with no customers, opt-outs, "
                     "watchlist or audit log, create the file %s",
                     shared ? "the database at store.url" : state_path(config, SQLITE_FILE).text,
                     shared || state_has(config, SQLITE_FILE) ? "empty" : "missing",
                     shared ? "correct the URL, or " : "", state_path(config, AFRESH_FILE).text);
}

/* Opening a missing or empty file would have SQLite delete its log, so that is refused here. */
bool binding_check(const Config *config, Error *error)
{
    const Path sqlite = state_path(config, SQLITE_FILE);
    if (*config->store.url)
        return !state_has(config, SQLITE_FILE) ||
               error_set(error,
                         "store.url is set, but %s is a SQLite store: move it with timbred "
                         "--move-to-postgresql, or remove it if it is not wanted",
                         sqlite.text);
    if (has_content(sqlite.text))
        return true;
    if (state_has(config, POSTGRESQL_FILE) && !state_has(config, AFRESH_FILE))
        return error_set(error,
                         "this state directory belongs to a PostgreSQL store: set store.url, or "
                         "create the file %s to start again with an empty one",
                         state_path(config, AFRESH_FILE).text);
    return check_nothing_lost(config, error);
}

/* The file lets the next start finish a set-up that crashes after it has made the key. */
bool binding_allow_set_up(const Config *config, Error *error)
{
    return check_nothing_lost(config, error) &&
           file_replace(state_path(config, AFRESH_FILE).text, "", 0, 0600, error);
}

bool binding_record(const Config *config, Error *error)
{
    const Path mark = state_path(config, POSTGRESQL_FILE), afresh = state_path(config, AFRESH_FILE);
    if (!*config->store.url)
        unlink(mark.text);
    else if (!state_has(config, POSTGRESQL_FILE) && !file_replace(mark.text, "", 0, 0600, error))
        return false;
    return !state_has(config, AFRESH_FILE) ||
           (unlink(afresh.text) == 0 && file_sync_parent(afresh.text)) ||
           error_set(error, "cannot remove %s: %s", afresh.text, strerror(errno));
}
