#include "server/store/sql.h"

#include <assert.h>
#include <string.h>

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
    arena_clear(&sql->lists);
    *sql = (Sql){0};
}

static bool fail(Sql *sql, Error *error)
{
    sql->failed = true;
    return error_wrap(error, "the store failed");
}

static bool send(Sql *sql, const char *text, const SqlValue *arguments, Error *error)
{
    return sql->in_transaction && sql->dialect->send
               ? sql->dialect->send(sql, text, arguments, error)
               : sql->dialect->execute(sql, &(Statement){text, .arguments = arguments}, error);
}

static bool send_held(Sql *sql, Error *error)
{
    for (; sql->held; sql->held = sql->held->next)
        if (!send(sql, sql->held->text, sql->held->arguments, error))
            return false;
    return true;
}

static bool stop_holding(Sql *sql, Error *error)
{
    if (sql->undo != UNDO_BY_HOLDING)
        return true;
    sql->undo = UNDO_BY_SAVEPOINT;
    return send(sql, "SAVEPOINT part", NO_ARGS, error) && send_held(sql, error);
}

void sql_start_part(Sql *sql)
{
    sql->undo = UNDO_BY_HOLDING;
}

bool sql_end_part(Sql *sql, bool keep, Error *error)
{
    const bool ended = sql->undo == UNDO_BY_HOLDING
                           ? !keep || send_held(sql, error)
                           : (keep || send(sql, "ROLLBACK TO part", NO_ARGS, error)) &&
                                 send(sql, "RELEASE part", NO_ARGS, error);
    sql->held = NULL;
    sql->undo = UNDO_NOTHING;
    return ended || fail(sql, error);
}

/* The link to a statement that was read ahead for the task or for all, or to NULL. */
static Statement **find_ahead(Sql *sql, const char *text, const SqlValue *arguments)
{
    Statement **link = &sql->ahead;
    while (*link && !((!(*link)->task || (*link)->task == sql->task) &&
                      statement_is(*link, text, arguments)))
        link = &(*link)->next;
    return link;
}

/* Short of memory, the query is simply made when it is needed. */
static void add_ahead(Sql *sql, const void *task, const char *text, const SqlValue *arguments)
{
    assert(!sql->ahead_has_run);
    Statement **end = find_ahead(sql, text, arguments);
    if (!*end && (*end = statement_copy(text, arguments, &sql->lists, &(Error){0})))
        (*end)->task = task;
}

void sql_read_ahead(Sql *sql, const char *statement, const SqlValue *arguments)
{
    add_ahead(sql, sql->task, statement, arguments);
}

void sql_read_ahead_for_all(Sql *sql, const char *statement, const SqlValue *arguments)
{
    add_ahead(sql, NULL, statement, arguments);
}

void sql_forget(Sql *sql)
{
    arena_clear(&sql->lists);
    sql->ahead = sql->held = NULL;
    sql->ahead_has_run = false;
}

/* With `locks`, it begins a transaction first. The rows outlast the task's arena. */
static bool run_ahead(Sql *sql, const SqlLocks *locks, Error *error)
{
    Statement *reads = sql->ahead_has_run ? NULL : sql->ahead;
    const Arena own = sql->arena;
    sql->arena = sql->lists;
    sql->ahead_has_run = locks ? sql->dialect->begin(sql, *locks, reads, error)
                               : !reads || sql->dialect->execute(sql, reads, error);
    sql->lists = sql->arena;
    sql->arena = own;
    return sql->ahead_has_run;
}

static bool query(Sql *sql, const char *text, const SqlValue *arguments, Rows *rows, Error *error)
{
    const bool writes = strncmp(text, "SELECT ", strlen("SELECT ")) != 0;
    if (writes)
        sql->task = NULL;
    if (!run_ahead(sql, NULL, error))
        return false;
    Statement **link = find_ahead(sql, text, arguments);
    const Statement *ahead = *link;
    if (ahead) {
        if (ahead->task)
            *link = ahead->next;
        return rows_copy(rows, ahead->rows, &sql->arena, error);
    }
    Statement statement = {text, .arguments = arguments};
    const bool done = ((!writes && !sql->held) || stop_holding(sql, error)) &&
                      sql->dialect->execute(sql, &statement, error);
    *rows = statement.rows;
    return done;
}

bool sql_query(Sql *sql, const char *statement, const SqlValue *arguments, Rows *rows, Error *error)
{
    *rows = (Rows){0};
    return query(sql, statement, arguments, rows, error) || fail(sql, error);
}

bool sql_run(Sql *sql, const char *statement, const SqlValue *arguments, Error *error)
{
    sql->task = NULL;
    if (sql->undo != UNDO_BY_HOLDING)
        return send(sql, statement, arguments, error) || fail(sql, error);
    Statement *copy = statement_copy(statement, arguments, &sql->lists, error);
    *(sql->held ? &sql->last_held->next : &sql->held) = copy;
    sql->last_held = copy;
    return copy || fail(sql, error);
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
    sql->in_transaction = run_ahead(sql, &locks, error);
    return sql->in_transaction || fail(sql, error);
}

bool sql_end(Sql *sql, bool keep, Error *error)
{
    const bool committed = keep && (sql->dialect->commit(sql, error) || fail(sql, error));
    if (!committed)
        sql->dialect->roll_back(sql);
    sql->in_transaction = false;
    sql->undo = UNDO_NOTHING;
    sql->lost_transaction |= !committed;
    return committed;
}
