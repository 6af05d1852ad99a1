#include "server/store/statement.h"

#include <string.h>

#include "common/base/memory.h"

SqlValue *rows_add(Rows *rows, size_t columns, Arena *arena, Error *error)
{
    if ((rows->count & (rows->count - 1)) == 0) { /* the array doubles at each power of two */
        const SqlValue **row = arena_take(arena, MAX(2 * rows->count, 1), sizeof(void *), error);
        if (!row)
            return NULL;
        if (rows->count)
            memcpy(row, rows->row, rows->count * sizeof(void *));
        rows->row = row;
    }
    SqlValue *values = arena_take(arena, rows->columns = columns, sizeof *values, error);
    if (values)
        rows->row[rows->count++] = values;
    return values;
}

/* Those of a text or a blob; any other value has none. */
static Span bytes_of(const SqlValue *value)
{
    return value->type == SQL_TEXT ? (Span){(const uint8_t *)value->text, strlen(value->text)}
                                   : value->blob;
}

static bool copy_values(SqlValue *copy, const SqlValue *values, size_t count, Arena *arena,
                        Error *error)
{
    for (size_t i = 0; i < count; i++) {
        copy[i] = values[i];
        if (values[i].type != SQL_TEXT && values[i].type != SQL_BLOB)
            continue;
        const Span bytes = bytes_of(&values[i]);
        const void *kept = arena_copy(arena, bytes.bytes, bytes.size, error);
        if (!kept)
            return false;
        copy[i] = values[i].type == SQL_TEXT ? TEXT(kept) : BLOB(((Span){kept, bytes.size}));
    }
    return true;
}

bool rows_copy(Rows *copy, Rows rows, Arena *arena, Error *error)
{
    *copy = (Rows){0};
    for (size_t i = 0; i < rows.count; i++) {
        SqlValue *row = rows_add(copy, rows.columns, arena, error);
        if (!row || !copy_values(row, rows.row[i], rows.columns, arena, error))
            return false;
    }
    return true;
}

Statement *statement_copy(const char *text, const SqlValue *arguments, Arena *arena, Error *error)
{
    size_t count = 0;
    while (arguments[count].type != SQL_END)
        count++;
    Statement *statement = arena_take(arena, 1, sizeof *statement, error);
    SqlValue *copy = arena_take(arena, count + 1, sizeof *copy, error);
    if (!statement || !copy || !copy_values(copy, arguments, count, arena, error) ||
        !(statement->text = arena_copy(arena, text, strlen(text), error)))
        return NULL;
    statement->arguments = copy;
    return statement;
}

static bool same_value(const SqlValue *a, const SqlValue *b)
{
    if (a->type != b->type || a->integer != b->integer || a->real != b->real)
        return false;
    const Span left = bytes_of(a), right = bytes_of(b);
    return left.size == right.size &&
           (!left.size || memcmp(left.bytes, right.bytes, left.size) == 0);
}

bool statement_is(const Statement *statement, const char *text, const SqlValue *arguments)
{
    if (strcmp(statement->text, text) != 0)
        return false;
    for (size_t i = 0; same_value(&statement->arguments[i], &arguments[i]); i++)
        if (arguments[i].type == SQL_END)
            return true;
    return false;
}
