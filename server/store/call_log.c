#include "server/store/call_log.h"

bool call_log_find(Db *db, TenantId tenant, const char *reference, int64_t *number, Error *error)
{
    return sql_integer(&db->sql,
                       "SELECT call_number FROM audit WHERE reference = $1 AND speaker = $2"
                       " AND reason = '" CALL_LOG_START "' ORDER BY sequence DESC LIMIT 1",
                       ARGS(TEXT(reference), TEXT(speaker_id(tenant, "").text)), number, error);
}

bool call_log_read(Db *db, const char *reference, int64_t number, size_t limit, Span **events,
                   size_t *count, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql,
                   "SELECT event FROM audit WHERE reference = $1 AND call_number = $2"
                   " AND event IS NOT NULL ORDER BY sequence DESC LIMIT $3",
                   ARGS(TEXT(reference), INT(number), INT(limit)), &rows, error) ||
        !(*events = arena_take(&db->sql.arena, rows.count, sizeof **events, error)))
        return false;
    *count = rows.count;
    for (size_t i = 0; i < rows.count; i++)
        (*events)[i] = rows.row[rows.count - 1 - i][0].blob;
    return true;
}
