#include "common/console/table.h"

#include <csv.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/bytes.h"
#include "common/base/file.h"
#include "common/base/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MAX_CELLS = 1024,     /* in a row */
    MAX_TITLE_LINES = 50, /* above the header */
};

/* A place in text that ends with a NUL. */
typedef struct {
    const char *at;
    size_t line;
} Cursor;

typedef struct {
    struct csv_parser csv;
    Writer text; /* the cells, each with a NUL */
    size_t starts[MAX_CELLS];
    size_t seen;
    size_t count; /* without the empty cells at the end */
    bool ended;
} Record;

typedef struct {
    size_t places[TABLE_MAX_COLUMNS]; /* of each column in a record, or MAX_CELLS */
    size_t width;
    size_t needs_met;
    const Column *missing;
    const Column *repeated;
} Header;

static const char *next_line(const char *at)
{
    at += strcspn(at, "\r\n");
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : at[0] != '\0');
}

/* The bytes of the space or no-break space that ends at `end`, if any. */
static size_t blank_before(const char *start, const char *end)
{
    if (end > start && end[-1] == ' ')
        return 1;
    return end - start >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static void add_cell(void *bytes, size_t size, void *context)
{
    Record *record = context;
    const char *start = bytes, *end = start + size;
    while (blank_before(start, end))
        end -= blank_before(start, end);
    while (start < end && strncmp(start, NO_BREAK_SPACE, 2) == 0)
        start += 2;
    if (record->seen < MAX_CELLS)
        record->starts[record->seen] = record->text.size;
    write_bytes(&record->text, start, (size_t)(end - start));
    write_bytes(&record->text, "", 1);
    record->seen++;
    if (start < end)
        record->count = record->seen;
}

static void end_record(int terminator, void *context)
{
    (void)terminator;
    ((Record *)context)->ended = true;
}

static const char *cell_at(const Record *record, size_t place)
{
    return place < record->count ? (const char *)record->text.bytes + record->starts[place] : "";
}

/* A stray quote is text, unless its cell runs over a line end: that could swallow later rows. */
static bool read_record(Cursor *cursor, Record *record, Error *error)
{
    struct csv_parser *csv = &record->csv;
    record->text.size = record->seen = record->count = 0;
    record->ended = false;
    if (strncmp(cursor->at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        cursor->at += strlen(BYTE_ORDER_MARK);
    csv_set_opts(csv, CSV_REPALL_NL | CSV_APPEND_NULL);
    while (!record->ended && *cursor->at && !csv_error(csv)) {
        const char *next = next_line(cursor->at);
        csv_parse(csv, cursor->at, (size_t)(next - cursor->at), add_cell, end_record, record);
        csv_set_opts(csv, CSV_REPALL_NL | CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
        *cursor = (Cursor){next, cursor->line + 1};
    }
    if (!csv_error(csv))
        csv_fini(csv, add_cell, end_record, record);
    if (csv_error(csv) == CSV_EPARSE)
        return error_set(error, "a cell starts with a quote, but does not end with one");
    if (csv_error(csv))
        return error_set(error, "%s", csv_strerror(csv_error(csv)));
    if (record->count > MAX_CELLS)
        return error_set(error, "more than the limit of %d columns", MAX_CELLS);
    return writer_check(&record->text, error);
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
        if (!names_column(cell_at(record, i), column))
            continue;
        if (strcasecmp(cell_at(record, i), cell_at(record, place)) == 0)
            header->repeated = column;
        if (place == MAX_CELLS || strcasecmp(cell_at(record, i), column->name) == 0)
            place = i;
    }
    return place;
}

static Header try_header(Cursor *cursor, char separator, Record *record, const TableReader *reader)
{
    csv_free(&record->csv);
    csv_init(&record->csv, 0);
    csv_set_delim(&record->csv, (unsigned char)separator);
    if (!read_record(cursor, record, &(Error){""}))
        record->count = 0;
    Header header = {.width = record->count};
    for (size_t i = 0; i < reader->column_count; i++) {
        const Column *column = &reader->columns[i];
        header.places[i] = find_column(record, column, &header);
        if (column->need != COLUMN_OPTIONAL && header.places[i] != MAX_CELLS)
            header.needs_met++;
        else if (column->need != COLUMN_OPTIONAL && !header.missing)
            header.missing = column;
    }
    return header;
}

static bool explain_header(const Header *best, const TableReader *reader, Error *error)
{
    if (best->missing)
        return error_set(error, "the header has no column named '%s'", best->missing->name);
    char names[256] = "";
    for (size_t i = 0; i < reader->column_count; i++)
        if (reader->columns[i].need != COLUMN_OPTIONAL)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                     *names ? ", " : "", reader->columns[i].name);
    return error_set(error,
                     "no header: the first line must name the columns (%s), with tabs, commas or "
                     "semicolons between them",
                     names);
}

/* The header is the first line that names every needed column. Its separator stays in `record`. */
static bool find_header(Cursor *cursor, Record *record, const TableReader *reader, Header *header,
                        Error *error)
{
    Header best = {0};
    for (Cursor line = *cursor; *line.at && line.line <= MAX_TITLE_LINES;
         line = (Cursor){next_line(line.at), line.line + 1})
        for (const char *separator = "\t,;|"; *separator; separator++) {
            *cursor = line;
            *header = try_header(cursor, *separator, record, reader);
            if (!header->missing)
                return !header->repeated ||
                       error_set(error, "the header has two columns named '%s'",
                                 header->repeated->name);
            if (header->needs_met > best.needs_met)
                best = *header;
        }
    return explain_header(&best, reader, error);
}

/* Empty rows, comments, and the header again where two lists were joined. */
static bool is_filler(const Record *record, const Row *row, const TableReader *reader)
{
    if (record->count == 0 || (record->count == 1 && *cell_at(record, 0) == '#'))
        return true;
    for (size_t i = 0; i < reader->column_count; i++)
        if (row->present[i] && !names_column(row->cells[i], &reader->columns[i]))
            return false;
    return true;
}

static bool check_row(const Record *record, const Row *row, const Header *header,
                      const TableReader *reader, Error *error)
{
    if (record->count > header->width)
        return error_set(error, "%zu cells, but the header has %zu", record->count, header->width);
    for (size_t i = 0; i < reader->column_count; i++)
        if (reader->columns[i].need == COLUMN_FILLED && !*row->cells[i])
            return error_set(error, "the column '%s' is empty", reader->columns[i].name);
    return true;
}

static bool read_rows(Cursor cursor, Record *record, const char *name, const TableReader *reader,
                      Error *error)
{
    Header header;
    if (!find_header(&cursor, record, reader, &header, error))
        return error_wrap(error, "%s", name);
    bool any = false;
    while (*cursor.at) {
        Row row = {.line = cursor.line};
        if (!read_record(&cursor, record, error))
            return error_wrap(error, "%s:%zu", name, row.line);
        for (size_t i = 0; i < reader->column_count; i++) {
            row.present[i] = header.places[i] != MAX_CELLS;
            row.cells[i] = cell_at(record, header.places[i]);
        }
        if (is_filler(record, &row, reader))
            continue;
        if (!check_row(record, &row, &header, reader, error) ||
            !reader->handle(reader->context, &row, error))
            return error_wrap(error, "%s:%zu", name, row.line);
        any = true;
    }
    return any || error_set(error, "%s: no rows under the header", name);
}

/* `text` ends with a NUL after `size` bytes. */
static bool parse_utf8(const char *text, size_t size, const char *name, const TableReader *reader,
                       Error *error)
{
    if (strlen(text) != size)
        return error_set(error, "%s: not a text file; save the list as UTF-8 text", name);
    Record record = {0};
    csv_init(&record.csv, 0);
    const bool parsed = read_rows((Cursor){text, 1}, &record, name, reader, error);
    csv_free(&record.csv);
    free(record.text.bytes);
    return parsed;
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
