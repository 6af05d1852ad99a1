/* Connecting to PostgreSQL. No error message from here contains the password. */
#pragma once

#include <libpq-fe.h>

#include "server/runtime/config.h"

/* Any URL that it passes is safe to give to pg_connect. */
MUST_CHECK bool pg_check_url(const char *url, Error *error);

/* Tries the URL's hosts in turn, each for a bounded time, until one takes writes. The connection
 * is non-blocking and in pipeline mode. */
MUST_CHECK PGconn *pg_connect(const Config *config, Error *error);

/* Sets the error to libpq's latest message, on one line, and yields false. */
bool pg_fail(const PGconn *connection, Error *error);
