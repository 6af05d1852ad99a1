/* Values in PostgreSQL's binary format, which carries numbers and blobs exactly. */
#pragma once

#include <libpq-fe.h>

#include "server/store/sql.h"

enum {
    PG_BINARY = 1,
    PG_MAX_PARAMETERS = 32
};

/* It points into itself and the arguments. */
typedef struct {
    int count;
    Oid types[PG_MAX_PARAMETERS];
    const char *values[PG_MAX_PARAMETERS];
    int lengths[PG_MAX_PARAMETERS];
    int formats[PG_MAX_PARAMETERS];
    uint64_t numbers[PG_MAX_PARAMETERS];
} PgParameters;

void pg_bind(PgParameters *parameters, const SqlValue *arguments);

MUST_CHECK bool pg_read_rows(Sql *sql, const PGresult *result, Rows *rows, Error *error);
