/* SQL statements and their values, as data. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/bytes.h"
#include "server/runtime/arena.h"

typedef enum {
    SQL_END, /* of a list of arguments */
    SQL_NULL,
    SQL_INT,
    SQL_REAL,
    SQL_TEXT,
    SQL_BLOB,
} SqlType;

/* The members that its type does not use are zero. */
typedef struct {
    SqlType type;
    int64_t integer;
    double real;
    const char *text;
    Span blob;
} SqlValue;

#define INT(value) ((SqlValue){.type = SQL_INT, .integer = (int64_t)(value)})
#define REAL(value) ((SqlValue){.type = SQL_REAL, .real = (value)})
#define TEXT(value) ((SqlValue){.type = SQL_TEXT, .text = (value)})
#define BLOB(value) ((SqlValue){.type = SQL_BLOB, .blob = (value)})
#define ARGS(...) ((const SqlValue[]){__VA_ARGS__, {.type = SQL_END}})
#define NO_ARGS ((const SqlValue[]){{.type = SQL_END}})

/* A whole result, in an arena. */
typedef struct {
    const SqlValue **row; /* row[r][c] */
    size_t count;
    size_t columns;
} Rows;

/* Appends a zeroed row to fill in. Its text and blobs belong in the arena too. */
MUST_CHECK SqlValue *rows_add(Rows *rows, size_t columns, Arena *arena, Error *error);
MUST_CHECK bool rows_copy(Rows *copy, Rows rows, Arena *arena, Error *error);

typedef struct Statement {
    const char *text;
    const SqlValue *arguments;
    Rows rows;        /* once it has run */
    const void *task; /* that it was read ahead for, or NULL for any */
    struct Statement *next;
} Statement;

MUST_CHECK Statement *statement_copy(const char *text, const SqlValue *arguments, Arena *arena,
                                     Error *error);

bool statement_is(const Statement *statement, const char *text, const SqlValue *arguments);
