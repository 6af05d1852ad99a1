#include "server/store/pg_connect.h"

#include <ctype.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"

enum {
    PASSWORD_FILE_BYTES = 4096,
    LEAST_CONNECT_SECONDS = 2, /* libpq's own floor */
    MOST_CONNECT_SECONDS = 10,
    OLDEST_SERVER = 140000
};

typedef struct {
    char text[24];
} Number;

static Number number(int64_t value)
{
    Number number;
    snprintf(number.text, sizeof number.text, "%lld", (long long)value);
    return number;
}

static bool ports_are_numbers(const PQconninfoOption *options)
{
    for (; options->keyword; options++)
        if (strcmp(options->keyword, "port") == 0 && options->val)
            return !options->val[strspn(options->val, "0123456789,")];
    return true;
}

/* libpq's errors quote the URL or its parts. A password with a bare "@" or "/" would be taken for
 * a host, port or database, and quoted as that. */
bool pg_check_url(const char *url, Error *error)
{
    const char *rest = strncmp(url, "postgresql://", strlen("postgresql://")) == 0 ||
                               strncmp(url, "postgres://", strlen("postgres://")) == 0
                           ? strchr(url, '/') + 2
                           : NULL;
    const char *at = rest ? strrchr(rest, '@') : NULL;
    PQconninfoOption *options = rest ? PQconninfoParse(url, NULL) : NULL;
    const bool sound =
        options && ports_are_numbers(options) && (!at || at == rest + strcspn(rest, "@/?"));
    PQconninfoFree(options);
    return sound ||
           error_set(
               error,
               "expected postgresql://USER:PASSWORD@HOST:PORT/NAME?KEY=VALUE or part of that, with "
               "libpq's keys, and with any of \"@/?&%% \" inside a part percent-encoded");
}

bool pg_fail(const PGconn *connection, Error *error)
{
    size_t length = 0;
    for (const char *text = PQerrorMessage(connection); *text && length + 1 < sizeof error->message;
         text++) {
        if (!isspace((unsigned char)*text))
            error->message[length++] = *text;
        else if (text[1] && !isspace((unsigned char)text[1]))
            error->message[length++] = ' ';
    }
    error->message[length] = 0;
    return length ? false : error_set(error, "the connection to PostgreSQL was lost");
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* The URL overrides what comes before it, and is overridden by what follows unless that is empty.
 */
static PGconn *dial(const Config *config, const char *password, const PgHost *host)
{
    const int64_t timeout_ms = config->store.timeout_ms;
    const Number seconds =
        number(MIN(MAX(timeout_ms / 2000, LEAST_CONNECT_SECONDS), MOST_CONNECT_SECONDS));
    const Number silence_ms = number(MAX(timeout_ms, 1000));
    const char *const keys[] = {"connect_timeout",
                                "tcp_user_timeout",
                                "keepalives_idle",
                                "keepalives_interval",
                                "application_name",
                                "dbname",
                                "password",
                                "client_encoding",
                                "target_session_attrs",
                                "host",
                                "hostaddr",
                                "port",
                                NULL};
    const char *const values[] = {seconds.text, silence_ms.text,   "10",          "2",
                                  "timbred",    config->store.url, password,      "UTF8",
                                  "read-write", host->name,        host->address, host->port,
                                  NULL};
    return PQconnectdbParams(keys, values, 1);
}

static bool check_server(const PGconn *connection, Error *error)
{
    const char *encoding = PQparameterStatus(connection, "server_encoding");
    if (PQserverVersion(connection) < OLDEST_SERVER)
        return error_set(error, "the server is older than PostgreSQL %d", OLDEST_SERVER / 10000);
    return (encoding && strcmp(encoding, "UTF8") == 0) ||
           error_set(error, "the database must be created with ENCODING 'UTF8'");
}

/* Starting from the last good host spares each connection the wait for a silent one before it. */
static PGconn *dial_any(const Config *config, const char *password, PgHost *host)
{
    PGconn *connection = *host->name ? dial(config, password, host) : NULL;
    if (PQstatus(connection) == CONNECTION_OK)
        return connection;
    PQfinish(connection);
    *host = (PgHost){0};
    connection = dial(config, password, host);
    if (PQstatus(connection) == CONNECTION_OK) {
        snprintf(host->name, sizeof host->name, "%s", PQhost(connection));
        snprintf(host->address, sizeof host->address, "%s", PQhostaddr(connection));
        snprintf(host->port, sizeof host->port, "%s", PQport(connection));
    }
    return connection;
}

PGconn *pg_connect(const Config *config, PgHost *host, Error *error)
{
    const char *path = config->store.password_file;
    size_t size = 0;
    char *password = NULL;
    if (*path && !(password = (char *)file_read(path, PASSWORD_FILE_BYTES, &size, error)))
        return NULL;
    if (password)
        password[strcspn(password, "\r\n")] = 0;
    PGconn *connection = dial_any(config, password, host);
    memory_wipe_free(password, size);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, 1) != 0 ||
        !PQenterPipelineMode(connection))
        pg_fail(connection, error);
    else if (check_server(connection, error))
        return connection;
    PQfinish(connection);
    return NULL;
}
