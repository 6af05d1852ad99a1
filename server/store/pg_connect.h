/* Connecting to PostgreSQL. No error message from here contains the password. */
#pragma once

#include <libpq-fe.h>

#include "server/runtime/config.h"

/* Any URL that it passes is safe to give to pg_connect. */
MUST_CHECK bool pg_check_url(const char *url, Error *error);

/* One of a URL's hosts. Zeroed, it is none. */
typedef struct {
    char name[256];
    char address[64];
    char port[8];
} PgHost;

/* Tries `*host` and then the URL's hosts in turn, each for a bounded time, until one takes writes,
 * and sets `*host` to it. The connection is non-blocking and in pipeline mode. */
MUST_CHECK PGconn *pg_connect(const Config *config, PgHost *host, Error *error);

/* Sets the error to libpq's latest message, on one line, and yields false. */
bool pg_fail(const PGconn *connection, Error *error);
