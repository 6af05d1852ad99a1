/* The PostgreSQL dialect. Statements are prepared once and pipelined, so a transaction waits for
 * the server only where it reads. Any failure drops the connection, which also rolls back; the next
 * statement outside a transaction connects again. */
#include <openssl/ssl.h>
#include <poll.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/store/pg_connect.h"
#include "server/store/pg_values.h"

enum {
    SLOW_QUERY_TIMEOUTS = 12,
    MIGRATION_MS = 24 * 3600 * 1000,
    SLOW_MS = 1000,
    BACKOFF_MS = 250,
    LEAST_IDLE_MS = 1000,
    NAME_CHARS = 24, /* hold any 64-bit number, and a separator */
    LOCK_TRIES = 8   /* within one store.timeout */
};

/* The server must notice a daemon that has frozen or vanished inside a transaction. Every query was
 * written for an index, whatever the statistics say so far. And a commit must reach the disk, and
 * any synchronous standby's. */
#define CONFIGURE                                                                                  \
    "SELECT set_config(name, value, false) FROM (VALUES"                                           \
    " ('idle_in_transaction_session_timeout', $1::text), ('tcp_user_timeout', $1::text),"          \
    " ('client_connection_check_interval', '1s'), ('tcp_keepalives_idle', '5'),"                   \
    " ('tcp_keepalives_interval', '1'), ('enable_seqscan', 'off'), ('jit', 'off'),"                \
    " ('synchronous_commit', CASE current_setting('synchronous_commit')"                           \
    " WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END)) AS settings (name, value)"

/* The advisory lock on the whole database; its number is "timbre" in ASCII. */
#define DATABASE_LOCK "x'74696d627265'::bigint"
#define LOCK_ALONE "SELECT pg_advisory_xact_lock(" DATABASE_LOCK ")"
#define LOCK_SHARED "SELECT pg_advisory_xact_lock_shared(" DATABASE_LOCK ")"
#define LOCK_KEYS                                                                                  \
    "SELECT count(pg_advisory_xact_lock(key::bigint)) FROM string_to_table($1, ',') AS key"

/* No timer of the server's runs while it waits for the rest of a message or a pipeline. So the
 * daemons that wait end the sessions of one that holds the lock and has been silent for $1 ms. */
#define END_STALLED_SESSIONS                                                                       \
    "SELECT count(pg_terminate_backend(pid)) FROM pg_locks JOIN pg_stat_activity USING (pid)"      \
    " WHERE locktype = 'advisory' AND granted AND datname = current_database()"                    \
    " AND (classid::bigint << 32 | objid::bigint) = " DATABASE_LOCK                                \
    " AND wait_event_type = 'Client' AND state_change < now() - $1 * interval '1 ms'"

#define SET_LOCK_TIMEOUT "SELECT set_config('lock_timeout', $1::text, true)"
#define LOCK_NOT_AVAILABLE "55P03" /* the SQLSTATE after that timeout */

typedef struct {
    const Config *config;
    PGconn *pg;        /* NULL while disconnected */
    char **statements; /* prepared on it, each under its index as its name */
    size_t count;
    size_t capacity;
    PgHost host;         /* where it last connected */
    bool lock_timed_out; /* that was the latest failure */
    size_t queued;       /* commands whose results are yet to be read */
    Error failure;       /* the latest, reported again until `retry_at_ms` */
    int64_t retry_at_ms;
} Connection;

static void disconnect(Sql *sql)
{
    Connection *connection = sql->handle;
    PQfinish(connection->pg);
    connection->pg = NULL;
    connection->queued = 0;
    while (connection->count)
        free(connection->statements[--connection->count]);
}

/* Fails at once for a while after a slow failure, so that the tasks behind it do not each wait. */
static bool give_up(Sql *sql, int64_t began_ms, const Error *error)
{
    Connection *connection = sql->handle;
    const int64_t now_ms = clock_steady_ms();
    disconnect(sql);
    connection->failure = *error;
    if (!connection->lock_timed_out &&
        now_ms - began_ms >= MIN(connection->config->store.timeout_ms, SLOW_MS))
        connection->retry_at_ms = now_ms + BACKOFF_MS;
    return false;
}

static bool remember(Connection *connection, const char *text, Error *error)
{
    char **grown = memory_grow(connection->statements, &connection->capacity, connection->count + 1,
                               sizeof *grown, error);
    if (!grown)
        return false;
    connection->statements = grown;
    if (!(grown[connection->count] = strdup(text)))
        return error_set(error, "out of memory");
    connection->count++;
    return true;
}

/* Queues its preparation, unless that has been done. */
static bool prepare(Connection *connection, const char *text, const PgParameters *bound,
                    char name[NAME_CHARS], Error *error)
{
    size_t index = 0;
    while (index < connection->count && strcmp(connection->statements[index], text) != 0)
        index++;
    snprintf(name, NAME_CHARS, "%zu", index);
    if (index < connection->count)
        return true;
    connection->queued++;
    return remember(connection, text, error) &&
           (PQsendPrepare(connection->pg, name, text, bound->count, bound->types) ||
            pg_fail(connection->pg, error));
}

/* All are prepared first, so that their results come one after another. */
static bool queue(Connection *connection, const Statement *list, Error *error)
{
    PgParameters bound;
    char name[NAME_CHARS];
    for (int runs = 0; runs <= 1; runs++) {
        for (const Statement *statement = list; statement; statement = statement->next) {
            pg_bind(&bound, statement->arguments);
            if (!prepare(connection, statement->text, &bound, name, error))
                return false;
            if (runs && !PQsendQueryPrepared(connection->pg, name, bound.count, bound.values,
                                             bound.lengths, bound.formats, PG_BINARY))
                return pg_fail(connection->pg, error);
            connection->queued += (size_t)runs;
        }
    }
    return true;
}

/* libpq may leave part of a record with TLS, where the socket does not show it. */
static bool has_pending_input(PGconn *pg)
{
    const SSL *tls = PQsslStruct(pg, "OpenSSL");
    return tls && SSL_pending(tls) > 0;
}

static int64_t timeout_ms(const Sql *sql)
{
    const Connection *connection = sql->handle;
    return sql->migrating ? MIGRATION_MS
                          : connection->config->store.timeout_ms *
                                (sql->slow_queries ? SLOW_QUERY_TIMEOUTS : 1);
}

/* The timeout restarts whenever bytes move, so a large model can take as long as it needs. */
static bool await_result(const Sql *sql, Error *error)
{
    const Connection *connection = sql->handle;
    PGconn *pg = connection->pg;
    while (PQisBusy(pg)) {
        const int unsent = PQflush(pg);
        if (unsent < 0)
            return pg_fail(pg, error);
        if (!PQisBusy(pg)) /* flushing reads too */
            break;
        struct pollfd socket = {PQsocket(pg), unsent ? POLLIN | POLLOUT : POLLIN, 0};
        if (!has_pending_input(pg) && poll(&socket, 1, (int)timeout_ms(sql)) == 0)
            return error_set(error, "PostgreSQL did not answer for %g s",
                             (double)timeout_ms(sql) / 1000);
        if (!PQconsumeInput(pg))
            return pg_fail(pg, error);
    }
    return true;
}

/* An error's detail may quote a row, so only its first sentence is taken. */
static bool check_result(Connection *connection, const PGresult *result, Error *error)
{
    const ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_PIPELINE_SYNC)
        return true;
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    connection->lock_timed_out = state && strcmp(state, LOCK_NOT_AVAILABLE) == 0;
    return message ? error_set(error, "%s", message) : pg_fail(connection->pg, error);
}

/* `rows` may be NULL. */
static bool take_result(Sql *sql, Rows *rows, Error *error)
{
    PGconn *pg = ((Connection *)sql->handle)->pg;
    if (!await_result(sql, error))
        return false;
    PGresult *result = PQgetResult(pg);
    const bool taken = check_result(sql->handle, result, error) &&
                       (!rows || pg_read_rows(sql, result, rows, error));
    PQclear(result);
    return taken;
}

/* A NULL follows each command's result. */
static bool take_command(Sql *sql, Rows *rows, Error *error)
{
    Connection *connection = sql->handle;
    connection->queued--;
    if (!take_result(sql, rows, error) || !await_result(sql, error))
        return false;
    PQclear(PQgetResult(connection->pg));
    return true;
}

/* Sends all that is queued, which ends with the statements of `list`. */
static bool collect(Sql *sql, Statement *list, Error *error)
{
    Connection *connection = sql->handle;
    size_t wanted = 0;
    for (const Statement *statement = list; statement; statement = statement->next)
        wanted++;
    bool taken = PQpipelineSync(connection->pg) || pg_fail(connection->pg, error);
    while (taken && connection->queued > wanted)
        taken = take_command(sql, NULL, error);
    for (; taken && list; list = list->next) {
        list->rows = (Rows){0};
        taken = take_command(sql, &list->rows, error);
    }
    return taken && take_result(sql, NULL, error);
}

/* Input on an idle connection can only be the server's notice that it is closing. */
static bool is_connected(const Sql *sql)
{
    const PGconn *pg = ((Connection *)sql->handle)->pg;
    return pg &&
           (sql->in_transaction || poll(&(struct pollfd){PQsocket(pg), POLLIN, 0}, 1, 0) == 0);
}

static bool ensure_connected(Sql *sql, Error *error)
{
    Connection *connection = sql->handle;
    if (is_connected(sql))
        return true;
    const int64_t began_ms = clock_steady_ms();
    if (sql->in_transaction || began_ms < connection->retry_at_ms) {
        *error = connection->failure;
        return false;
    }
    disconnect(sql);
    connection->lock_timed_out = false;
    const int64_t idle_ms = MAX(connection->config->store.timeout_ms / 2, LEAST_IDLE_MS);
    return ((connection->pg = pg_connect(connection->config, &connection->host, error)) &&
            queue(connection, &(Statement){CONFIGURE, .arguments = ARGS(INT(idle_ms))}, error) &&
            collect(sql, NULL, error)) ||
           give_up(sql, began_ms, error);
}

static bool send_list(Sql *sql, const Statement *list, Error *error)
{
    return ensure_connected(sql, error) &&
           (queue(sql->handle, list, error) || give_up(sql, clock_steady_ms(), error));
}

static bool send_statement(Sql *sql, const char *text, const SqlValue *arguments, Error *error)
{
    return send_list(sql, &(Statement){text, .arguments = arguments}, error);
}

static bool execute(Sql *sql, Statement *list, Error *error)
{
    const int64_t began_ms = clock_steady_ms();
    return send_list(sql, list, error) &&
           (collect(sql, list, error) || give_up(sql, began_ms, error));
}

/* With commas between them. */
static const char *list_keys(Sql *sql, SqlLocks locks, Error *error)
{
    char *list = arena_take(&sql->arena, locks.count + 1, NAME_CHARS, error), *end = list;
    for (size_t i = 0; list && i < locks.count; i++)
        end += snprintf(end, NAME_CHARS, "%s%lld", i ? "," : "", (long long)locks.keys[i]);
    return list;
}

/* Each later statement takes a new snapshot, and so sees what the locks' last holders wrote. */
static bool try_begin(Sql *sql, bool shared, const char *keys, Statement *reads, Error *error)
{
    const int64_t wait_ms = ((Connection *)sql->handle)->config->store.timeout_ms / LOCK_TRIES;
    sql->in_transaction = false;
    const bool sent = send_statement(sql, "BEGIN ISOLATION LEVEL READ COMMITTED", NO_ARGS, error);
    sql->in_transaction = true;
    sql->in_transaction =
        sent && send_statement(sql, SET_LOCK_TIMEOUT, ARGS(INT(wait_ms)), error) &&
        send_statement(sql, shared ? LOCK_SHARED : LOCK_ALONE, NO_ARGS, error) &&
        send_statement(sql, LOCK_KEYS, ARGS(TEXT(keys)), error) &&
        execute(sql, &(Statement){SET_LOCK_TIMEOUT, .arguments = ARGS(INT(0)), .next = reads},
                error);
    return sql->in_transaction;
}

static bool begin(Sql *sql, SqlLocks locks, Statement *reads, Error *error)
{
    const Connection *connection = sql->handle;
    const int64_t until_ms = clock_steady_ms() + timeout_ms(sql);
    const SqlValue *silence_ms = ARGS(INT(connection->config->store.timeout_ms / 2));
    const char *keys = list_keys(sql, locks, error);
    if (!keys)
        return false;
    while (!try_begin(sql, locks.shared, keys, reads, error)) {
        if (!connection->lock_timed_out ||
            !execute(sql, &(Statement){END_STALLED_SESSIONS, .arguments = silence_ms}, error))
            return false;
        if (clock_steady_ms() >= until_ms)
            return error_set(error, "another daemon has held its locks for over %g s",
                             (double)timeout_ms(sql) / 1000);
    }
    return true;
}

static bool commit(Sql *sql, Error *error)
{
    return execute(sql, &(Statement){"COMMIT", .arguments = NO_ARGS}, error);
}

static bool open_connection(Sql *sql, const Config *config, const Sql *writer, Error *error)
{
    Connection *connection = sql->handle = memory_new(1, sizeof *connection, error);
    if (!connection)
        return false;
    connection->config = config;
    if (writer)
        connection->host = ((const Connection *)writer->handle)->host;
    return ensure_connected(sql, error) || error_wrap(error, "store.url");
}

static void close_connection(Sql *sql)
{
    Connection *connection = sql->handle;
    disconnect(sql);
    free(connection->statements);
    free(connection);
}

const Dialect POSTGRESQL_DIALECT = {
    .name = "postgresql",
    .shared = true,
    .schema_words = {"bigint", "double precision", "text COLLATE \"C\"", "bytea",
                     "bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY", ""},
    .open = open_connection,
    .begin = begin,
    .commit = commit,
    .close = close_connection,
    .execute = execute,
    .send = send_statement,
    .roll_back = disconnect,
};
