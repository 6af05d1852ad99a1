#include "server/store/deployment.h"

#include "common/base/memory.h"

bool deployment_read(Db *db, Deployment *deployment, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql, "SELECT active_key, model, watchlist_version, age_ms FROM deployment",
                   NO_ARGS, &rows, error))
        return false;
    *deployment = (Deployment){.model = ""};
    if (rows.count) {
        const SqlValue *row = rows.row[0];
        *deployment = (Deployment){row[0].text, row[1].text, row[2].integer, row[3].integer};
    }
    return true;
}

bool deployment_create(Db *db, const char *key_id, Error *error)
{
    return sql_run(&db->sql, "INSERT INTO keys VALUES ($1)", ARGS(TEXT(key_id)), error) &&
           sql_run(&db->sql, "INSERT INTO deployment VALUES ($1, '', 0, 0, $2)",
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
