#include "server/store/call_log.h"

#define ROWS_OF_CALL                                                                               \
    " FROM audit WHERE reference = $1 AND action = '" CALL_LOG_ACTION                              \
    "' AND (speaker > $2 OR speaker = $5) AND speaker <= $3"

bool call_log_read(Db *db, Realm realm, const char *reference, size_t limit, Span **events,
                   size_t *count, bool *found, Error *error)
{
    const RealmRange range = realm_range(realm);
    Rows rows;
    if (!sql_query(&db->sql,
                   "SELECT event" ROWS_OF_CALL " AND sequence >= (SELECT max(sequence)" ROWS_OF_CALL
                   " AND reason = '" CALL_LOG_START "') ORDER BY sequence DESC LIMIT $4",
                   ARGS(TEXT(reference), TEXT(range.above), TEXT(range.up_to), INT(limit),
                        TEXT(speaker_id(realm, "").text)),
                   &rows, error) ||
        !(*events = arena_take(&db->sql.arena, rows.count, sizeof **events, error)))
        return false;
    *found = rows.count > 0;
    *count = 0;
    for (size_t i = rows.count; i-- > 0;)
        if (rows.row[i][0].blob.size)
            (*events)[(*count)++] = rows.row[i][0].blob;
    return true;
}
