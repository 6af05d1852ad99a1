#include "server/store/sql.h"

#include <string.h>

#include "common/base/memory.h"

bool sql_open(Sql *sql, const Dialect *dialect, const Config *config, const Sql *writer,
              Error *error)
{
    *sql = (Sql){.dialect = dialect};
    if (sql->dialect->open(sql, config, writer, error))
        return true;
    sql_close(sql);
    return false;
}

void sql_close(Sql *sql)
{
    if (sql->handle)
        sql->dialect->close(sql);
    arena_clear(&sql->arena);
    *sql = (Sql){0};
}

static bool fail(Sql *sql, Error *error)
{
    sql->failed = true;
    return error_wrap(error, "the store failed");
}

bool sql_query(Sql *sql, const char *statement, const SqlValue *arguments, Rows *rows, Error *error)
{
    *rows = (Rows){0};
    return sql->dialect->execute(sql, statement, arguments, rows, error) || fail(sql, error);
}

bool sql_run(Sql *sql, const char *statement, const SqlValue *arguments, Error *error)
{
    if (sql->in_transaction && sql->dialect->send)
        return sql->dialect->send(sql, statement, arguments, error) || fail(sql, error);
    return sql_query(sql, statement, arguments, &(Rows){0}, error);
}

bool sql_integer(Sql *sql, const char *statement, const SqlValue *arguments, int64_t *value,
                 Error *error)
{
    Rows rows;
    if (!sql_query(sql, statement, arguments, &rows, error))
        return false;
    *value = rows.count ? rows.row[0][0].integer : 0;
    return true;
}

void *sql_select(Sql *sql, const char *statement, const SqlValue *arguments, RowReader read,
                 size_t size, size_t *count, Error *error)
{
    Rows rows;
    if (!sql_query(sql, statement, arguments, &rows, error))
        return NULL;
    char *records = arena_take(&sql->arena, *count = rows.count, size, error);
    for (size_t i = 0; records && i < rows.count; i++)
        read(rows.row[i], records + i * size);
    return records;
}

bool sql_begin(Sql *sql, SqlLocks locks, Error *error)
{
    sql->failed = false;
    sql->in_transaction = sql->dialect->begin(sql, locks, error);
    return sql->in_transaction || fail(sql, error);
}

bool sql_end(Sql *sql, bool keep, Error *error)
{
    const bool committed = keep && (sql->dialect->commit(sql, error) || fail(sql, error));
    if (!committed)
        sql->dialect->roll_back(sql);
    sql->in_transaction = false;
    sql->lost_transaction |= !committed;
    return committed;
}

SqlValue *sql_add_row(Sql *sql, Rows *rows, size_t columns, Error *error)
{
    if ((rows->count & (rows->count - 1)) == 0) { /* the array doubles at each power of two */
        const SqlValue **row =
            arena_take(&sql->arena, MAX(2 * rows->count, 1), sizeof(void *), error);
        if (!row)
            return NULL;
        if (rows->count)
            memcpy(row, rows->row, rows->count * sizeof(void *));
        rows->row = row;
    }
    SqlValue *values = arena_take(&sql->arena, columns, sizeof *values, error);
    if (values)
        rows->row[rows->count++] = values;
    return values;
}
