/* The SQLite dialect. Only the writing connection commits or checkpoints, since two that do can
 * corrupt a write-ahead log in the versions that Debian ships. */
#include <sqlite3.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/statvfs.h>

#include "common/base/memory.h"
#include "server/store/sql.h"
#include "server/store/sqlite_mark.h"
#include "server/store/sqlite_watch.h"
#include "server/store/sqlite_wipe.h"
#include "server/store/state_dir.h"

#define DAMAGED "the database is damaged, and must be restored from a backup"

enum {
    BUSY_MS = 2000,
    SCRUB_BUSY_MS = 5,
    WHOLE_CHECK_BYTES = 256 << 20, /* about a second's work */
    FULL_DISK_BYTES = 1 << 20
};

typedef struct Connection {
    sqlite3 *db;
    sqlite3_stmt **statements;
    size_t count;
    size_t capacity;
    const Config *config;
    struct Connection *writer; /* may be itself */

    /* The writer's. */
    atomic_bool damaged; /* some connection has found it so; nothing more is written */
    SqliteMark mark;
    SqliteWatch watch;
    SqliteWiper wiper;
} Connection;

static uint64_t free_bytes(const Connection *connection)
{
    struct statvfs disk;
    return statvfs(connection->config->state_dir, &disk) == 0
               ? (uint64_t)disk.f_bavail * disk.f_frsize
               : UINT64_MAX;
}

/* SQLite calls a full disk an I/O error when it is the log's index that cannot grow. */
static bool fail_with(Connection *connection, int status, const char *message, Error *error)
{
    const int kind = status & 0xFF;
    if (kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB || status == SQLITE_IOERR_SHORT_READ) {
        connection->writer->damaged = true;
        return error_set(error, DAMAGED " (%s)", message);
    }
    if (kind == SQLITE_FULL || ((kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN) &&
                                free_bytes(connection) < FULL_DISK_BYTES))
        return error_set(error, "the disk is full");
    return error_set(error, "%s", message);
}

static bool fail(Connection *connection, Error *error)
{
    return fail_with(connection, sqlite3_errcode(connection->db), sqlite3_errmsg(connection->db),
                     error);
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
        SqlValue *row = rows_add(rows, (size_t)columns, &sql->arena, error);
        if (!row)
            return false;
        for (int column = 0; column < columns; column++)
            if (!read_value(sql, statement, column, &row[column], error))
                return false;
    }
    return status == SQLITE_DONE || fail(sql->handle, error);
}

static bool step(Sql *sql, const char *text, const SqlValue *arguments, Rows *rows, Error *error)
{
    *rows = (Rows){0};
    sqlite3_stmt *statement = prepare(sql->handle, text, error);
    if (!statement)
        return false;
    const bool done = bind_all(statement, arguments) ? read_rows(sql, statement, rows, error)
                                                     : fail(sql->handle, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return done;
}

static bool step_all(Sql *sql, Statement *list, Error *error)
{
    for (; list; list = list->next)
        if (!step(sql, list->text, list->arguments, &list->rows, error))
            return false;
    return true;
}

static void roll_back(Sql *sql)
{
    const Connection *connection = sql->handle;
    if (!sqlite3_get_autocommit(connection->db))
        (void)step(sql, "ROLLBACK", NO_ARGS, &(Rows){0}, &(Error){0});
}

/* Several reads share a transaction, since each of those costs system calls for its lock. */
static bool execute(Sql *sql, Statement *list, Error *error)
{
    if (!list->next || sql->in_transaction)
        return step_all(sql, list, error);
    const bool done = step(sql, "BEGIN", NO_ARGS, &(Rows){0}, error) && step_all(sql, list, error);
    roll_back(sql);
    return done;
}

static bool run(Sql *sql, const char *text, Error *error)
{
    Connection *connection = sql->handle;
    return sqlite3_exec(connection->db, text, NULL, NULL, NULL) == SQLITE_OK ||
           fail(connection, error);
}

/* In a large file it leaves out the tables that grow with the customers and their calls. */
static bool check_integrity(Sql *sql, Error *error)
{
    Connection *connection = sql->handle;
    const char *statement =
        connection->watch.database.status.st_size <= WHOLE_CHECK_BYTES
            ? "SELECT * FROM pragma_integrity_check WHERE integrity_check <> 'ok' LIMIT 1"
            : "SELECT integrity_check FROM sqlite_schema AS s, pragma_integrity_check(s.name)"
              " WHERE s.name IN ('deployment', 'tenants', 'keys', 'credentials', 'models', "
              "'opt_outs', "
              "'voices')"
              " AND integrity_check <> 'ok' LIMIT 1";
    Rows faults = {0};
    sqlite3_db_release_memory(connection->db); /* so that it reads the file, not its cache */
    return step(sql, statement, NO_ARGS, &faults, error) &&
           (!faults.count ||
            fail_with(connection, SQLITE_CORRUPT, "it fails its integrity check", error));
}

/* Before the writer touches the files. */
static bool check_files(Sql *sql, Error *error)
{
    Connection *connection = sql->handle;
    bool changed;
    if (!sqlite_watch_check(&connection->watch, &changed, error))
        return false;
    return connection->damaged ? error_set(error, DAMAGED)
                               : !changed || check_integrity(sql, error);
}

/* After it has, whether or not that succeeded. */
static bool recheck_files(Sql *sql, bool succeeded, Error *error)
{
    Connection *connection = sql->handle;
    return sqlite_watch_check(&connection->watch, &(bool){false}, error) && succeeded;
}

static bool read_audited(Sql *sql, int64_t *audited, Error *error)
{
    Rows rows = {0};
    if (!step(sql, "SELECT max(sequence) FROM audit", NO_ARGS, &rows, error))
        return false;
    *audited = rows.row[0][0].integer;
    return true;
}

/* Whether a new database is wanted is for binding.h to say. */
static bool check_log(Sql *sql, Error *error)
{
    Connection *connection = sql->handle;
    const bool is_new = sqlite3_table_column_metadata(connection->db, NULL, "audit", NULL, NULL,
                                                      NULL, NULL, NULL, NULL) != SQLITE_OK;
    int64_t audited = INT64_MAX;
    return (is_new || read_audited(sql, &audited, error)) &&
           sqlite_mark_open(&connection->mark, connection->config, audited, error);
}

static bool configure_writer(Sql *sql, const char *path, Error *error)
{
    Connection *connection = sql->handle;
    Rows mode = {0};
    if (!step(sql, "PRAGMA journal_mode = WAL", NO_ARGS, &mode, error))
        return false;
    if (mode.count != 1 || strcmp(mode.row[0][0].text, "wal") != 0)
        return error_set(error, "the file system does not support a write-ahead log");
    if (!run(sql,
             "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;"
             "PRAGMA journal_size_limit = 16777216; SELECT count(*) FROM sqlite_schema",
             error) ||
        !sqlite_watch_start(&connection->watch, path, error) || !check_integrity(sql, error) ||
        !check_log(sql, error))
        return false;
    const int status = sqlite_wiper_install(&connection->wiper, connection->db);
    return status == SQLITE_OK ? recheck_files(sql, true, error)
                               : fail_with(connection, status, sqlite3_errstr(status), error);
}

static bool open_file(Sql *sql, const char *path, Error *error)
{
    Connection *connection = sql->handle;
    const bool writes = connection->writer == connection;
    const int access = writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(path, &connection->db, access | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE,
                        NULL) != SQLITE_OK)
        return fail(connection, error);
    sqlite3_busy_timeout(connection->db, BUSY_MS);
    /* The SELECT opens the write-ahead log now, before clients can use up the descriptors. */
    return run(sql,
               "PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF;"
               "SELECT count(*) FROM sqlite_schema",
               error) &&
           (!writes || configure_writer(sql, path, error));
}

static bool open_connection(Sql *sql, const Config *config, const Sql *writer, Error *error)
{
    if (!writer) /* Counting its memory takes a lock for each allocation. */
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    char path[PATH_MAX]; /* never starts with "file:", which would make it a URI */
    snprintf(path, sizeof path, "%s%s/" SQLITE_FILE, *config->state_dir == '/' ? "" : "./",
             config->state_dir);
    Connection *connection = sql->handle = memory_new(1, sizeof *connection, error);
    if (!connection)
        return false;
    connection->config = config;
    connection->writer = writer ? writer->handle : connection;
    return open_file(sql, path, error) || error_wrap(error, "%s", path);
}

/* Closing checkpoints and deletes the log, which may be the only sound part of a damaged store. */
static void close_connection(Sql *sql)
{
    Connection *connection = sql->handle;
    const bool unsound = connection->db && connection->writer == connection &&
                         (connection->damaged ||
                          (connection->wiper.file &&
                           !sqlite_watch_check(&connection->watch, &(bool){false}, &(Error){0})));
    if (unsound)
        sqlite3_db_config(connection->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    for (size_t i = 0; i < connection->count; i++)
        sqlite3_finalize(connection->statements[i]);
    sqlite3_close(connection->db);
    sqlite_mark_close(&connection->mark,
                      unsound || state_has(connection->config, SQLITE_FILE "-wal"));
    free(connection->statements);
    free(connection);
}

/* With one writing connection, every transaction has the whole database. */
static bool begin(Sql *sql, SqlLocks locks, Statement *reads, Error *error)
{
    (void)locks;
    return check_files(sql, error) && step(sql, "BEGIN IMMEDIATE", NO_ARGS, &(Rows){0}, error) &&
           step_all(sql, reads, error);
}

static bool commit(Sql *sql, Error *error)
{
    int64_t audited;
    if (!read_audited(sql, &audited, error) ||
        !recheck_files(sql, step(sql, "COMMIT", NO_ARGS, &(Rows){0}, error), error))
        return false;
    sqlite_mark_set(&((Connection *)sql->handle)->mark, audited);
    return true;
}

static bool run_checkpoint(Sql *sql, int mode, Error *error)
{
    Connection *connection = sql->handle;
    if (!check_files(sql, error))
        return false;
    sqlite3_busy_timeout(connection->db, SCRUB_BUSY_MS);
    const bool done =
        sqlite3_wal_checkpoint_v2(connection->db, NULL, mode, NULL, NULL) == SQLITE_OK ||
        fail(connection, error);
    sqlite3_busy_timeout(connection->db, BUSY_MS);
    return recheck_files(sql, done, error);
}

/* secure_delete clears the pages, but their earlier images stay in the log until it is emptied. */
static bool scrub(Sql *sql, Error *error)
{
    return run_checkpoint(sql, SQLITE_CHECKPOINT_TRUNCATE, error);
}

/* A failure needs no handling: the next transaction meets its cause, or a later checkpoint catches
 * up. */
static void checkpoint(Sql *sql)
{
    run_checkpoint(sql, SQLITE_CHECKPOINT_PASSIVE, &(Error){0});
}

/* A snapshot that filled the disk would fail live calls too, so it must fit beforehand. */
static bool snapshot(Sql *sql, const char *path, Error *error)
{
    int64_t size;
    if (!sql_integer(sql,
                     "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count,"
                     " pragma_freelist_count, pragma_page_size",
                     NO_ARGS, &size, error))
        return false;
    if (free_bytes(sql->handle) < (uint64_t)size + FULL_DISK_BYTES)
        return error_set(
            error, "the disk is too full for a backup, which needs %lld MiB in the state directory",
            (long long)((size + FULL_DISK_BYTES) >> 20) + 1);
    return sql_run(sql, "VACUUM INTO $1", ARGS(TEXT(path)), error);
}

const Dialect SQLITE_DIALECT = {
    .name = "sqlite",
    .schema_words = {"INTEGER", "REAL", "TEXT", "BLOB", "INTEGER PRIMARY KEY", "STRICT"},
    .open = open_connection,
    .begin = begin,
    .commit = commit,
    .close = close_connection,
    .execute = execute,
    .roll_back = roll_back,
    .scrub = scrub,
    .checkpoint = checkpoint,
    .snapshot = snapshot,
};
