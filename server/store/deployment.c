#include "server/store/deployment.h"

#include "common/base/memory.h"

static const char READ[] = "SELECT active_key, model, age_ms, watchlist_version, staff_version,"
                           " flagged_version, failed_version FROM deployment";

bool deployment_exists(Db *db, bool *exists, Error *error)
{
    int64_t count = 0;
    const bool read =
        sql_integer(&db->sql, "SELECT count(*) FROM deployment", NO_ARGS, &count, error);
    *exists = count > 0;
    return read;
}

void deployment_read_ahead(Db *db)
{
    sql_read_ahead_for_all(&db->sql, READ, NO_ARGS);
}

bool deployment_read(Db *db, Deployment *deployment, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql, READ, NO_ARGS, &rows, error))
        return false;
    if (rows.count != 1)
        return error_set(error, "the database has been emptied: restore it from a backup");
    const SqlValue *row = rows.row[0];
    *deployment = (Deployment){row[0].text,
                               row[1].text,
                               row[2].integer,
                               {row[3].integer, row[4].integer, row[5].integer, row[6].integer}};
    return true;
}

bool deployment_create(Db *db, const char *key_id, Error *error)
{
    return sql_run(&db->sql, "INSERT INTO keys VALUES ($1)", ARGS(TEXT(key_id)), error) &&
           sql_run(
               &db->sql,
               "INSERT INTO deployment (active_key, model, watchlist_version, age_ms, aged_at_ms)"
               " VALUES ($1, '', 0, 0, $2)",
               ARGS(TEXT(key_id), INT(db->now_ms)), error);
}

bool deployment_advance_age(Db *db, int64_t elapsed_ms, Error *error)
{
    int64_t aged_at_ms;
    if (!sql_integer(&db->sql, "SELECT aged_at_ms FROM deployment", NO_ARGS, &aged_at_ms, error))
        return false;
    const int64_t step_ms = MAX(0, MIN(elapsed_ms, db->now_ms - aged_at_ms));
    return sql_run(&db->sql, "UPDATE deployment SET age_ms = age_ms + $1, aged_at_ms = $2",
                   ARGS(INT(step_ms), INT(db->now_ms)), error);
}
