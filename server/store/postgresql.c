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
    LOCK_TRIES = 8 /* within one store.timeout */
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

static bool queue(Connection *connection, const char *text, const SqlValue *arguments, Error *error)
{
    PGconn *pg = connection->pg;
    PgParameters bound;
    pg_bind(&bound, arguments);
    size_t index = 0;
    while (index < connection->count && strcmp(connection->statements[index], text) != 0)
        index++;
    char name[24];
    snprintf(name, sizeof name, "%zu", index);
    const bool fresh = index == connection->count;
    if (fresh && !remember(connection, text, error))
        return false;
    connection->queued += fresh ? 2 : 1;
    return ((!fresh || PQsendPrepare(pg, name, text, bound.count, bound.types)) &&
            PQsendQueryPrepared(pg, name, bound.count, bound.values, bound.lengths, bound.formats,
                                PG_BINARY)) ||
           pg_fail(pg, error);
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

/* Sends all that is queued, and gives the last command's rows. A NULL follows each result. */
static bool collect(Sql *sql, Rows *rows, Error *error)
{
    Connection *connection = sql->handle;
    if (!PQpipelineSync(connection->pg))
        return pg_fail(connection->pg, error);
    for (; connection->queued; connection->queued--) {
        if (!take_result(sql, connection->queued == 1 ? rows : NULL, error) ||
            !await_result(sql, error))
            return false;
        PQclear(PQgetResult(connection->pg));
    }
    return take_result(sql, NULL, error);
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
            queue(connection, CONFIGURE, ARGS(INT(idle_ms)), error) && collect(sql, NULL, error)) ||
           give_up(sql, began_ms, error);
}

static bool send_statement(Sql *sql, const char *text, const SqlValue *arguments, Error *error)
{
    return ensure_connected(sql, error) &&
           (queue(sql->handle, text, arguments, error) || give_up(sql, clock_steady_ms(), error));
}

static bool execute(Sql *sql, const char *text, const SqlValue *arguments, Rows *rows, Error *error)
{
    const int64_t began_ms = clock_steady_ms();
    return send_statement(sql, text, arguments, error) &&
           (collect(sql, rows, error) || give_up(sql, began_ms, error));
}

/* Each later statement takes a new snapshot, and so sees what the locks' last holders wrote. */
static bool try_begin(Sql *sql, SqlLocks locks, int64_t wait_ms, Error *error)
{
    sql->in_transaction = false;
    bool sent = send_statement(sql, "BEGIN ISOLATION LEVEL READ COMMITTED", NO_ARGS, error);
    sql->in_transaction = true;
    sent = sent && send_statement(sql, SET_LOCK_TIMEOUT, ARGS(INT(wait_ms)), error) &&
           send_statement(sql,
                          locks.shared ? "SELECT pg_advisory_xact_lock_shared(" DATABASE_LOCK ")"
                                       : "SELECT pg_advisory_xact_lock(" DATABASE_LOCK ")",
                          NO_ARGS, error);
    for (size_t i = 0; sent && i < locks.count; i++)
        sent = send_statement(sql, "SELECT pg_advisory_xact_lock($1)", ARGS(INT(locks.keys[i])),
                              error);
    sql->in_transaction = sent && execute(sql, SET_LOCK_TIMEOUT, ARGS(INT(0)), NULL, error);
    return sql->in_transaction;
}

static bool begin(Sql *sql, SqlLocks locks, Error *error)
{
    const Connection *connection = sql->handle;
    const int64_t store_ms = connection->config->store.timeout_ms;
    const int64_t until_ms = clock_steady_ms() + timeout_ms(sql);
    while (!try_begin(sql, locks, store_ms / LOCK_TRIES, error)) {
        if (!connection->lock_timed_out ||
            !execute(sql, END_STALLED_SESSIONS, ARGS(INT(store_ms / 2)), NULL, error))
            return false;
        if (clock_steady_ms() >= until_ms)
            return error_set(error, "another daemon has held its locks for over %g s",
                             (double)timeout_ms(sql) / 1000);
    }
    return true;
}

static bool commit(Sql *sql, Error *error)
{
    return execute(sql, "COMMIT", NO_ARGS, NULL, error);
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
