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
    SLOW_MS = 1000,
    BACKOFF_MS = 250,
    LEAST_IDLE_MS = 1000
};

/* The server must notice a daemon that has frozen or vanished with the writers' lock, before the
 * others time out. Every query was written for an index, whatever the statistics say so far. And a
 * commit must be durable. */
#define CONFIGURE                                                                                  \
    "SELECT set_config(name, value, false) FROM (VALUES"                                           \
    " ('idle_in_transaction_session_timeout', $1::text), ('tcp_user_timeout', $1::text),"          \
    " ('client_connection_check_interval', '1s'), ('tcp_keepalives_idle', '5'),"                   \
    " ('tcp_keepalives_interval', '1'), ('enable_seqscan', 'off'), ('jit', 'off'),"                \
    " ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'))"         \
    ") AS settings (name, value)"

typedef struct {
    const Config *config;
    PGconn *pg;        /* NULL while disconnected */
    char **statements; /* prepared on it, each under its index as its name */
    size_t count;
    size_t capacity;
    size_t queued; /* commands whose results are yet to be read */
    Error failure; /* the latest, reported again until `retry_at_ms` */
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
    if (now_ms - began_ms >= MIN(connection->config->store.timeout_ms, SLOW_MS))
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

/* The timeout restarts whenever bytes move, so a large model can take as long as it needs. */
static bool await_result(const Sql *sql, Error *error)
{
    const Connection *connection = sql->handle;
    PGconn *pg = connection->pg;
    const int64_t timeout_ms =
        connection->config->store.timeout_ms * (sql->slow_queries ? SLOW_QUERY_TIMEOUTS : 1);
    while (PQisBusy(pg)) {
        const int unsent = PQflush(pg);
        if (unsent < 0)
            return pg_fail(pg, error);
        if (!PQisBusy(pg)) /* flushing reads too */
            break;
        struct pollfd socket = {PQsocket(pg), unsent ? POLLIN | POLLOUT : POLLIN, 0};
        if (!has_pending_input(pg) && poll(&socket, 1, (int)timeout_ms) == 0)
            return error_set(error, "PostgreSQL did not answer for %g s",
                             (double)timeout_ms / 1000);
        if (!PQconsumeInput(pg))
            return pg_fail(pg, error);
    }
    return true;
}

/* An error's detail may quote a row, so only its first sentence is taken. */
static bool check_result(const PGconn *pg, const PGresult *result, Error *error)
{
    const ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_PIPELINE_SYNC)
        return true;
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    return message ? error_set(error, "%s", message) : pg_fail(pg, error);
}

/* `rows` may be NULL. */
static bool take_result(Sql *sql, Rows *rows, Error *error)
{
    PGconn *pg = ((Connection *)sql->handle)->pg;
    if (!await_result(sql, error))
        return false;
    PGresult *result = PQgetResult(pg);
    const bool taken =
        check_result(pg, result, error) && (!rows || pg_read_rows(sql, result, rows, error));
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
    const int64_t idle_ms = MAX(connection->config->store.timeout_ms / 2, LEAST_IDLE_MS);
    return ((connection->pg = pg_connect(connection->config, error)) &&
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

static bool open_connection(Sql *sql, const Config *config, bool writes, Error *error)
{
    (void)writes;
    Connection *connection = sql->handle = memory_new(1, sizeof *connection, error);
    if (!connection)
        return false;
    connection->config = config;
    return ensure_connected(sql, error) || error_wrap(error, "store.url");
}

static void close_connection(Sql *sql)
{
    Connection *connection = sql->handle;
    disconnect(sql);
    free(connection->statements);
    free(connection);
}

/* The lock's number is "timbre" in ASCII. Each later statement takes a new snapshot, and so sees
 * what the lock's last holder wrote. */
const Dialect POSTGRESQL_DIALECT = {
    .name = "postgresql",
    .shared = true,
    .schema_words = {"bigint", "double precision", "text COLLATE \"C\"", "bytea",
                     "bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY", ""},
    .begin = {"BEGIN ISOLATION LEVEL READ COMMITTED",
              "SELECT pg_advisory_xact_lock(x'74696d627265'::bigint)"},
    .open = open_connection,
    .close = close_connection,
    .execute = execute,
    .send = send_statement,
    .roll_back = disconnect,
};
