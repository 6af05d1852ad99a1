#include "server/store/binding.h"

#include <unistd.h>

#include "common/base/file.h"
#include "server/store/state_dir.h"

#define MARK_FILE "uses-postgresql"

static bool exists(const Config *config, const char *name)
{
    return access(state_path(config, name).text, F_OK) == 0;
}

bool binding_check(const Config *config, Error *error)
{
    const bool has_sqlite = exists(config, SQLITE_FILE);
    if (*config->store.url && has_sqlite)
        return error_set(error,
                         "store.url is set, but %s is a SQLite store: move it with timbred "
                         "--move-to-postgresql, or remove it if it is not wanted",
                         state_path(config, SQLITE_FILE).text);
    if (!*config->store.url && !has_sqlite && exists(config, MARK_FILE))
        return error_set(error,
                         "this state directory belongs to a PostgreSQL store: set store.url, or "
                         "remove %s to start again with an empty one",
                         state_path(config, MARK_FILE).text);
    return true;
}

bool binding_check_empty(const Config *config, Error *error)
{
    return !*config->store.url || !exists(config, MARK_FILE) ||
           error_set(error,
                     "the database at store.url is empty, but this state directory has served "
                     "another: correct the URL, or remove %s to start again",
                     state_path(config, MARK_FILE).text);
}

bool binding_record(const Config *config, Error *error)
{
    return !*config->store.url || exists(config, MARK_FILE) ||
           file_replace(state_path(config, MARK_FILE).text, "", 0, 0600, error);
}
