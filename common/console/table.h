/* Lists with a header. They are tab-separated, or as a spreadsheet or a person saves them: with
 * commas or semicolons, quoted cells, any line ends, a byte order mark, empty rows, a title
 * above the header, and columns in any order and letter case. Unknown columns are ignored. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

enum {
    TABLE_MAX_COLUMNS = 16 /* that one reader asks for */
};

#define TABLE_MAX_BYTES ((size_t)8 << 30)

typedef enum {
    COLUMN_OPTIONAL,
    COLUMN_PRESENT, /* the header must have it, but a cell may be empty */
    COLUMN_FILLED,  /* and so must every row */
} ColumnNeed;

typedef struct {
    const char *name;
    ColumnNeed need;
    const char *alias; /* another name for it; may be NULL */
} Column;

typedef struct {
    /* In the order asked for, trimmed, and "" where the file has none. They last for one call. */
    const char *cells[TABLE_MAX_COLUMNS];
    bool present[TABLE_MAX_COLUMNS]; /* whether the header has the column */
    size_t line;
} Row;

/* The reader puts the file and line in front of the error. */
typedef bool (*RowHandler)(void *context, const Row *row, Error *error);

typedef struct {
    const Column *columns; /* at least one is not optional */
    size_t column_count;
    RowHandler handle;
    void *context;
} TableReader;

/* Reads a file or a pipe, or standard input for "-". A list without rows is an error. */
MUST_CHECK bool table_read(const char *path, const TableReader *reader, Error *error);
