#include "server/store/watchlist.h"

#include "server/store/secrets.h"

static SecretName voiceprint_name(const WatchlistRecord *entry)
{
    return (SecretName){entry->name, SECRET_WATCHLIST_VOICEPRINT, entry->added_ms, entry->model};
}

static bool raise_version(Db *db, Error *error)
{
    return sql_run(&db->sql, "UPDATE deployment SET watchlist_version = watchlist_version + 1",
                   NO_ARGS, error);
}

static void read_entry(const SqlValue *row, void *entry)
{
    *(WatchlistRecord *)entry =
        (WatchlistRecord){row[0].text, row[1].text, row[2].real, row[3].integer};
}

bool watchlist_read(Db *db, WatchlistRecord **entries, size_t *count, Error *error)
{
    *entries = sql_select(
        &db->sql, "SELECT name, model, speech_seconds, added_ms FROM watchlist ORDER BY name",
        NO_ARGS, read_entry, sizeof **entries, count, error);
    return *entries != NULL;
}

bool watchlist_count(Db *db, const char *name, int64_t *named, int64_t *all, Error *error)
{
    return sql_integer(&db->sql, "SELECT count(*) FROM watchlist WHERE name = $1", ARGS(TEXT(name)),
                       named, error) &&
           sql_integer(&db->sql, "SELECT count(*) FROM watchlist", NO_ARGS, all, error);
}

bool watchlist_voiceprint(Db *db, const WatchlistRecord *entry, Span *voiceprint, Error *error)
{
    return secret_get(db, voiceprint_name(entry), voiceprint, error);
}

bool watchlist_insert(Db *db, WatchlistRecord entry, Span voiceprint, Error *error)
{
    entry.added_ms = db->now_ms;
    return sql_run(&db->sql, "INSERT INTO watchlist VALUES ($1, $2, $3, $4)",
                   ARGS(TEXT(entry.name), TEXT(entry.model), REAL(entry.speech_seconds),
                        INT(entry.added_ms)),
                   error) &&
           secret_put(db, voiceprint_name(&entry), voiceprint, error) && raise_version(db, error);
}

bool watchlist_delete(Db *db, const char *name, Error *error)
{
    db->sql.must_scrub = true;
    return sql_run(&db->sql, "DELETE FROM watchlist WHERE name = $1", ARGS(TEXT(name)), error) &&
           secrets_delete(db, name, SECRET_WATCHLIST_VOICEPRINT, SECRET_WATCHLIST_VOICEPRINT,
                          error) &&
           raise_version(db, error);
}
