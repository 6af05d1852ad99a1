#include "common/console/table.h"

#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/base/memory.h"

enum {
    MAX_CELLS = 1024,     /* in a row */
    MAX_TITLE_LINES = 50, /* above the header */
    MAX_HEADER_BYTES = 16384,
};

static const char separators[] = "\t,;| ";
static const char utf8_mark[] = "\xef\xbb\xbf";

/* A place in text that ends with a NUL. Cells are cut out of the text in place. */
typedef struct {
    char *at;
    size_t line;
    char separator; /* a space stands for any run of spaces */
} Cursor;

typedef struct {
    char *cells[MAX_CELLS];
    size_t count; /* without the empty cells at the end */
} Record;

typedef struct {
    size_t places[TABLE_MAX_COLUMNS]; /* of each column in a record, or MAX_CELLS */
    size_t width;
    size_t needs_met;
    const Column *missing;
    const Column *repeated;
} Header;

static char *skip_line_end(char *at)
{
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : at[0] != '\0');
}

/* The bytes of a blank that `at` starts with: a space, a no-break space or a stray mark. */
static size_t blank_length(const char *at, char separator)
{
    if (at[0] == ' ' || (at[0] == '\t' && separator != '\t'))
        return 1;
    if (at[0] == '\xc2' && at[1] == '\xa0')
        return 2;
    return at[0] == utf8_mark[0] && strncmp(at, utf8_mark, 3) == 0 ? 3 : 0;
}

static char *skip_blanks(char *at, char separator)
{
    for (size_t length; (length = blank_length(at, separator));)
        at += length;
    return at;
}

static char *trim_end(const char *start, char *end)
{
    for (;;) {
        if (end > start && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        else if (end > start + 1 && end[-1] == '\xa0' && end[-2] == '\xc2')
            end -= 2;
        else
            return end;
    }
}

/* Moves a quoted cell's text over its opening quote, and returns the end of that text. */
static char *unquote(Cursor *cursor)
{
    char *out = cursor->at++;
    for (; *cursor->at != '"' || cursor->at[1] == '"'; cursor->at++) {
        if (!*cursor->at)
            return NULL;
        cursor->at += *cursor->at == '"';
        cursor->line += *cursor->at == '\n';
        *out++ = *cursor->at;
    }
    cursor->at++;
    return out;
}

/* Leaves the cursor on what ends the cell, and returns the end of the cell's text. */
static char *cut_cell(Cursor *cursor, Error *error)
{
    const char stops[] = {cursor->separator, '\n', '\r', '\0'};
    char *start = cursor->at;
    if (*start != '"') {
        cursor->at += strcspn(start, stops);
        return trim_end(start, cursor->at);
    }
    char *end = unquote(cursor);
    if (cursor->separator != ' ')
        cursor->at = skip_blanks(cursor->at, cursor->separator);
    if (end && strchr(stops, *cursor->at))
        return trim_end(start, end);
    error_format(error, "a cell starts with a quote, but does not end with one");
    return NULL;
}

static bool read_record(Cursor *cursor, Record *record, Error *error)
{
    record->count = 0;
    for (size_t cells = 0;; cells++) {
        char *start = cursor->at = skip_blanks(cursor->at, cursor->separator);
        const bool spelt_out = *start == '"' && cursor->separator == ' ';
        char *end = cut_cell(cursor, error);
        if (!end)
            return false;
        const bool last = *cursor->at != cursor->separator;
        cursor->at = last ? skip_line_end(cursor->at) : cursor->at + 1;
        *end = '\0';
        if (cells < MAX_CELLS)
            record->cells[cells] = start;
        else if (*start)
            return error_set(error, "more than the limit of %d columns", MAX_CELLS);
        if (*start || spelt_out)
            record->count = MIN(cells + 1, MAX_CELLS);
        cursor->line += last;
        if (last)
            return true;
    }
}

static bool names_column(const char *cell, const Column *column)
{
    cell += strspn(cell, "# ");
    return strcasecmp(cell, column->name) == 0 ||
           (column->alias && strcasecmp(cell, column->alias) == 0);
}

/* A column's own name counts before its alias. */
static size_t find_column(const Record *record, const Column *column, Header *header)
{
    size_t place = MAX_CELLS;
    for (size_t i = 0; i < record->count; i++) {
        if (!names_column(record->cells[i], column))
            continue;
        if (place != MAX_CELLS && strcasecmp(record->cells[i], record->cells[place]) == 0)
            header->repeated = column;
        if (place == MAX_CELLS || strcasecmp(record->cells[i], column->name) == 0)
            place = i;
    }
    return place;
}

/* Reads a copy of the cursor's line as a header. */
static Header try_header(const Cursor *cursor, const TableReader *reader)
{
    char line[MAX_HEADER_BYTES];
    const size_t length = MIN(strcspn(cursor->at, "\r\n"), sizeof line - 1);
    memcpy(line, cursor->at, length);
    line[length] = '\0';
    Record record;
    if (!read_record(&(Cursor){line, 0, cursor->separator}, &record, &(Error){""}))
        record.count = 0;
    Header header = {.width = record.count};
    for (size_t i = 0; i < reader->column_count; i++) {
        const Column *column = &reader->columns[i];
        header.places[i] = find_column(&record, column, &header);
        if (column->need != COLUMN_OPTIONAL && header.places[i] != MAX_CELLS)
            header.needs_met++;
        else if (column->need != COLUMN_OPTIONAL && !header.missing)
            header.missing = column;
    }
    return header;
}

static void explain_header(const Header *best, const TableReader *reader, Error *error)
{
    char names[256] = "";
    for (size_t i = 0; i < reader->column_count; i++)
        if (reader->columns[i].need != COLUMN_OPTIONAL)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                     *names ? ", " : "", reader->columns[i].name);
    if (best->missing)
        error_format(error, "the header has no column named '%s'", best->missing->name);
    else
        error_format(error, "no header: the first line must name the columns (%s)", names);
}

/* The header is the first line that names every needed column, under any separator. Spaces
 * separate only where no line has another, since a title may well name the columns. */
static bool find_header(Cursor *cursor, const TableReader *reader, Header *header, Error *error)
{
    Cursor found = {0};
    *header = (Header){0};
    for (; *cursor->at && cursor->line <= MAX_TITLE_LINES; cursor->line++) {
        char *next = skip_line_end(cursor->at + strcspn(cursor->at, "\r\n"));
        for (const char *separator = separators; *separator; separator++) {
            cursor->separator = *separator;
            const Header tried = try_header(cursor, reader);
            const bool outranks = !tried.missing && found.separator == ' ' && *separator != ' ';
            if (tried.needs_met > header->needs_met || outranks) {
                *header = tried;
                found = (Cursor){next, cursor->line + 1, *separator};
            }
        }
        cursor->at = next;
    }
    *cursor = found;
    if (!found.at || header->missing) {
        explain_header(header, reader, error);
        return false;
    }
    return !header->repeated ||
           error_set(error, "the header has two columns named '%s'", header->repeated->name);
}

/* Empty rows, comments, and the header again where two lists were joined. */
static bool is_filler(const Record *record, const Row *row, const TableReader *reader)
{
    if (record->count == 0 || (record->count == 1 && record->cells[0][0] == '#'))
        return true;
    for (size_t i = 0; i < reader->column_count; i++)
        if (row->present[i] && !names_column(row->cells[i], &reader->columns[i]))
            return false;
    return true;
}

static bool check_row(const Record *record, const Row *row, const Header *header, char separator,
                      const TableReader *reader, Error *error)
{
    /* Between spaces, an empty cell would shift the rest unseen. */
    if (record->count > header->width || (separator == ' ' && record->count < header->width))
        return error_set(error, "%zu cells, but the header has %zu", record->count, header->width);
    for (size_t i = 0; i < reader->column_count; i++)
        if (reader->columns[i].need == COLUMN_FILLED && !*row->cells[i])
            return error_set(error, "the column '%s' is empty", reader->columns[i].name);
    return true;
}

static bool read_rows(Cursor *cursor, const Header *header, const char *name,
                      const TableReader *reader, Error *error)
{
    Record record;
    Row row = {0};
    bool any = false;
    while (*cursor->at) {
        row.line = cursor->line;
        if (!read_record(cursor, &record, error))
            return error_wrap(error, "%s:%zu", name, row.line);
        for (size_t i = 0; i < reader->column_count; i++) {
            row.present[i] = header->places[i] != MAX_CELLS;
            row.cells[i] = header->places[i] < record.count ? record.cells[header->places[i]] : "";
        }
        if (is_filler(&record, &row, reader))
            continue;
        if (!check_row(&record, &row, header, cursor->separator, reader, error) ||
            !reader->handle(reader->context, &row, error))
            return error_wrap(error, "%s:%zu", name, row.line);
        any = true;
    }
    return any || error_set(error, "%s: no rows under the header", name);
}

/* `text` ends with a NUL after `size` bytes, and is cut up. */
static bool parse_utf8(char *text, size_t size, const char *name, const TableReader *reader,
                       Error *error)
{
    if (strlen(text) != size)
        return error_set(error, "%s: not a text file; save the list as UTF-8 text", name);
    Cursor cursor = {text, 1, '\t'};
    Header header;
    if (!find_header(&cursor, reader, &header, error))
        return error_wrap(error, "%s", name);
    return read_rows(&cursor, &header, name, reader, error);
}

/* What spreadsheets call "Unicode text" is UTF-16 with a byte order mark. */
static bool parse(char *text, size_t size, const char *name, const TableReader *reader,
                  Error *error)
{
    if (strncmp(text, "\xff\xfe", 2) != 0 && strncmp(text, "\xfe\xff", 2) != 0)
        return parse_utf8(text, size, name, reader, error);
    size_t room = 2 * size;
    char *utf8 = memory_new(room + 1, 1, error);
    if (!utf8)
        return false;
    char *end = utf8;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool converted = iconv(converter, &text, &size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    const bool parsed = converted ? parse_utf8(utf8, (size_t)(end - utf8), name, reader, error)
                                  : error_set(error, "%s: not valid UTF-16 text", name);
    free(utf8);
    return parsed;
}

bool table_read(const char *path, const TableReader *reader, Error *error)
{
    const bool piped = strcmp(path, "-") == 0;
    size_t size = 0;
    char *text = (char *)file_read(piped ? "/dev/stdin" : path, TABLE_MAX_BYTES, &size, error);
    const bool parsed = text && parse(text, size, piped ? "standard input" : path, reader, error);
    free(text);
    return parsed;
}
