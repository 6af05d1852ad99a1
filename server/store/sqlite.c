/* The SQLite dialect. Only the writing connection commits or checkpoints, since two that do can
 * corrupt a write-ahead log in the versions that Debian ships. */
#include <limits.h>
#include <sqlite3.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/store/binding.h"
#include "server/store/sql.h"

enum {
    BUSY_MS = 2000,
    SCRUB_BUSY_MS = 5
};

typedef struct {
    sqlite3 *db;
    sqlite3_stmt **statements;
    size_t count;
    size_t capacity;
} Connection;

static bool fail(const Connection *connection, Error *error)
{
    return error_set(error, "%s", sqlite3_errmsg(connection->db));
}

static sqlite3_stmt *prepare(Connection *connection, const char *text, Error *error)
{
    for (size_t i = 0; i < connection->count; i++)
        if (strcmp(sqlite3_sql(connection->statements[i]), text) == 0)
            return connection->statements[i];
    sqlite3_stmt **grown = memory_grow(connection->statements, &connection->capacity,
                                       connection->count + 1, sizeof(void *), error);
    if (!grown)
        return NULL;
    connection->statements = grown;
    if (sqlite3_prepare_v3(connection->db, text, -1, SQLITE_PREPARE_PERSISTENT,
                           &grown[connection->count], NULL) != SQLITE_OK) {
        fail(connection, error);
        return NULL;
    }
    return grown[connection->count++];
}

static int bind_value(sqlite3_stmt *statement, int place, const SqlValue *value)
{
    switch (value->type) {
    case SQL_INT:
        return sqlite3_bind_int64(statement, place, value->integer);
    case SQL_REAL:
        return sqlite3_bind_double(statement, place, value->real);
    case SQL_TEXT:
        return sqlite3_bind_text(statement, place, value->text, -1, SQLITE_STATIC);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, place, value->blob.bytes, value->blob.size,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

/* SQLite takes "$2" for a name, and numbers parameters in order of first mention. */
static bool bind_all(sqlite3_stmt *statement, const SqlValue *arguments)
{
    for (int place = sqlite3_bind_parameter_count(statement); place > 0; place--) {
        const long number = strtol(sqlite3_bind_parameter_name(statement, place) + 1, NULL, 10);
        if (bind_value(statement, place, &arguments[number - 1]) != SQLITE_OK)
            return false;
    }
    return true;
}

static bool read_value(Sql *sql, sqlite3_stmt *statement, int column, SqlValue *value, Error *error)
{
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER) {
        *value = INT(sqlite3_column_int64(statement, column));
    } else if (type == SQLITE_FLOAT) {
        *value = REAL(sqlite3_column_double(statement, column));
    } else if (type == SQLITE_NULL) {
        value->type = SQL_NULL;
    } else {
        const void *bytes = sqlite3_column_blob(statement, column);
        const size_t size = (size_t)sqlite3_column_bytes(statement, column);
        const void *copy = arena_copy(&sql->arena, bytes, size, error);
        *value = type == SQLITE_TEXT ? TEXT(copy) : BLOB(((Span){copy, size}));
        return copy != NULL;
    }
    return true;
}

static bool read_rows(Sql *sql, sqlite3_stmt *statement, Rows *rows, Error *error)
{
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        const int columns = sqlite3_column_count(statement);
        SqlValue *row = sql_add_row(sql, rows, (size_t)columns, error);
        if (!row)
            return false;
        for (int column = 0; column < columns; column++)
            if (!read_value(sql, statement, column, &row[column], error))
                return false;
    }
    return status == SQLITE_DONE || fail(sql->handle, error);
}

static bool execute(Sql *sql, const char *text, const SqlValue *arguments, Rows *rows, Error *error)
{
    sqlite3_stmt *statement = prepare(sql->handle, text, error);
    if (!statement)
        return false;
    const bool done = bind_all(statement, arguments) ? read_rows(sql, statement, rows, error)
                                                     : fail(sql->handle, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return done;
}

static bool configure_writer(Sql *sql, Error *error)
{
    Connection *connection = sql->handle;
    Rows mode = {0};
    if (!execute(sql, "PRAGMA journal_mode = WAL", NO_ARGS, &mode, error))
        return false;
    if (mode.count != 1 || strcmp(mode.row[0][0].text, "wal") != 0)
        return error_set(error, "the file system does not support a write-ahead log");
    return sqlite3_exec(connection->db,
                        "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                        "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216",
                        NULL, NULL, NULL) == SQLITE_OK ||
           fail(connection, error);
}

static bool open_file(Sql *sql, const char *path, bool writes, Error *error)
{
    Connection *connection = sql->handle;
    const int access = writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(path, &connection->db, access | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE,
                        NULL) != SQLITE_OK)
        return fail(connection, error);
    sqlite3_busy_timeout(connection->db, BUSY_MS);
    /* The SELECT opens the write-ahead log now, before clients can use up the descriptors. */
    if (sqlite3_exec(connection->db,
                     "PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF;"
                     "SELECT count(*) FROM sqlite_schema",
                     NULL, NULL, NULL) != SQLITE_OK)
        return fail(connection, error);
    return !writes || configure_writer(sql, error);
}

static bool open_connection(Sql *sql, const Config *config, bool writes, Error *error)
{
    char path[PATH_MAX]; /* never starts with "file:", which would make it a URI */
    snprintf(path, sizeof path, "%s%s/" SQLITE_FILE, *config->state_dir == '/' ? "" : "./",
             config->state_dir);
    sql->handle = memory_new(1, sizeof(Connection), error);
    return sql->handle && (open_file(sql, path, writes, error) || error_wrap(error, "%s", path));
}

static void close_connection(Sql *sql)
{
    Connection *connection = sql->handle;
    for (size_t i = 0; i < connection->count; i++)
        sqlite3_finalize(connection->statements[i]);
    sqlite3_close(connection->db);
    free(connection->statements);
    free(connection);
}

static void roll_back(Sql *sql)
{
    Connection *connection = sql->handle;
    if (!sqlite3_get_autocommit(connection->db))
        sqlite3_exec(connection->db, "ROLLBACK", NULL, NULL, NULL);
}

/* secure_delete clears the pages, but their earlier images stay in the log until it is emptied. */
static bool scrub(Sql *sql, Error *error)
{
    Connection *connection = sql->handle;
    sqlite3_busy_timeout(connection->db, SCRUB_BUSY_MS);
    const bool emptied = sqlite3_wal_checkpoint_v2(connection->db, NULL, SQLITE_CHECKPOINT_TRUNCATE,
                                                   NULL, NULL) == SQLITE_OK ||
                         fail(connection, error);
    sqlite3_busy_timeout(connection->db, BUSY_MS);
    return emptied;
}

/* A failure needs no handling: SQLite's automatic checkpoint catches up. */
static void checkpoint(Sql *sql)
{
    const Connection *connection = sql->handle;
    sqlite3_wal_checkpoint_v2(connection->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

static bool snapshot(Sql *sql, const char *path, Error *error)
{
    return sql_run(sql, "VACUUM INTO $1", ARGS(TEXT(path)), error);
}

const Dialect SQLITE_DIALECT = {
    .name = "sqlite",
    .schema_words = {"INTEGER", "REAL", "TEXT", "BLOB", "INTEGER PRIMARY KEY", "STRICT"},
    .begin = {"BEGIN IMMEDIATE"},
    .open = open_connection,
    .close = close_connection,
    .execute = execute,
    .roll_back = roll_back,
    .scrub = scrub,
    .checkpoint = checkpoint,
    .snapshot = snapshot,
};
