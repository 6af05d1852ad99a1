#include "server/store/pg_values.h"

#include <assert.h>
#include <endian.h>
#include <string.h>

/* Fixed in every release of PostgreSQL. */
enum {
    OID_BYTEA = 17,
    OID_INT8 = 20,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_FLOAT8 = 701
};

static Span encode(const SqlValue *value, uint64_t *number)
{
    if (value->type == SQL_NULL)
        return (Span){0};
    if (value->type == SQL_TEXT)
        return (Span){(const uint8_t *)value->text, strlen(value->text)};
    if (value->type == SQL_BLOB)
        return value->blob;
    memcpy(number, value->type == SQL_INT ? (const void *)&value->integer : &value->real,
           sizeof *number);
    *number = htobe64(*number);
    return (Span){(const uint8_t *)number, sizeof *number};
}

/* A NULL has no type of its own, so the server gives it its column's. */
void pg_bind(PgParameters *parameters, const SqlValue *arguments)
{
    static const Oid TYPES[] = {[SQL_INT] = OID_INT8,
                                [SQL_REAL] = OID_FLOAT8,
                                [SQL_TEXT] = OID_TEXT,
                                [SQL_BLOB] = OID_BYTEA};
    int i = 0;
    for (; arguments[i].type != SQL_END; i++) {
        assert(i < PG_MAX_PARAMETERS);
        const Span bytes = encode(&arguments[i], &parameters->numbers[i]);
        parameters->types[i] = TYPES[arguments[i].type];
        parameters->values[i] = (const char *)bytes.bytes;
        parameters->lengths[i] = (int)bytes.size;
        parameters->formats[i] = PG_BINARY;
    }
    parameters->count = i;
}

static bool decode(Sql *sql, Oid type, Span bytes, SqlValue *value, Error *error)
{
    if (type == OID_INT8 || type == OID_INT4 || type == OID_FLOAT8) {
        uint64_t bits = 0;
        for (size_t i = 0; i < bytes.size; i++)
            bits = bits << 8 | bytes.bytes[i];
        *value = INT(type == OID_INT4 ? (int32_t)bits : (int64_t)bits);
        if (type == OID_FLOAT8) {
            *value = (SqlValue){.type = SQL_REAL};
            memcpy(&value->real, &bits, sizeof bits);
        }
        return true;
    }
    if (type != OID_TEXT && type != OID_BYTEA)
        return error_set(error, "a column has the unexpected type %u", type);
    const void *copy = arena_copy(&sql->arena, bytes.bytes, bytes.size, error);
    *value = type == OID_TEXT ? TEXT(copy) : BLOB(((Span){copy, bytes.size}));
    return copy != NULL;
}

bool pg_read_rows(Sql *sql, const PGresult *result, Rows *rows, Error *error)
{
    const int columns = PQnfields(result);
    for (int r = 0; r < PQntuples(result); r++) {
        SqlValue *row = rows_add(rows, (size_t)columns, &sql->arena, error);
        if (!row)
            return false;
        for (int c = 0; c < columns; c++) {
            const Span bytes = {(const uint8_t *)PQgetvalue(result, r, c),
                                (size_t)PQgetlength(result, r, c)};
            row[c].type = SQL_NULL;
            if (!PQgetisnull(result, r, c) &&
                !decode(sql, PQftype(result, c), bytes, &row[c], error))
                return false;
        }
    }
    return true;
}
