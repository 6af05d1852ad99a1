#include "server/store/call_locations.h"

bool call_location_put(Db *db, const char *call, Node node, int64_t lasts_ms, Error *error)
{
    return sql_run(&db->sql,
                   "INSERT INTO call_locations VALUES ($1, $2, $3, $4) ON CONFLICT (call_id)"
                   " DO UPDATE SET server = $2, url = $3, expires_ms = $4",
                   ARGS(TEXT(call), TEXT(node.server), TEXT(node.url), INT(db->now_ms + lasts_ms)),
                   error);
}

bool call_location_delete(Db *db, const char *call, Node node, Error *error)
{
    return sql_run(&db->sql, "DELETE FROM call_locations WHERE call_id = $1 AND server = $2",
                   ARGS(TEXT(call), TEXT(node.server)), error);
}

bool call_location_find(Db *db, const char *call, Node own, Node *found, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql,
                   "SELECT server, url FROM call_locations WHERE call_id = $1 AND server <> $2",
                   ARGS(TEXT(call), TEXT(own.server)), &rows, error))
        return false;
    *found = rows.count ? (Node){rows.row[0][0].text, rows.row[0][1].text} : (Node){0};
    return true;
}

bool call_locations_expire(Db *db, Error *error)
{
    return sql_run(&db->sql, "DELETE FROM call_locations WHERE expires_ms < $1",
                   ARGS(INT(db->now_ms)), error);
}
