#include "server/store/erasures.h"

#include "common/base/memory.h"

#define IS_ERASURE " AND action IN ('delete', 'opt_out', 'expire')"

enum {
    BATCH_ROWS = 20000
};

bool erasures_position(Db *db, int64_t *position, Error *error)
{
    return sql_integer(&db->sql, "SELECT max(sequence) FROM audit", NO_ARGS, position, error);
}

bool erasures_read(Db *db, int64_t *position, Rows *ids, bool *more, Error *error)
{
    int64_t newest;
    if (!erasures_position(db, &newest, error))
        return false;
    const int64_t end = MIN(newest, *position + BATCH_ROWS);
    if (!sql_query(&db->sql,
                   "SELECT speaker FROM audit WHERE sequence > $1 AND sequence <= $2" IS_ERASURE,
                   ARGS(INT(*position), INT(end)), ids, error))
        return false;
    *position = end;
    *more = end < newest;
    return true;
}

bool erasures_include(Db *db, const char *id, bool *erased, Error *error)
{
    int64_t found = 0;
    const bool read =
        sql_integer(&db->sql, "SELECT 1 FROM audit WHERE speaker = $1" IS_ERASURE " LIMIT 1",
                    ARGS(TEXT(id)), &found, error);
    *erased = found;
    return read;
}
