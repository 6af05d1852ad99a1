#include "server/store/sqlite_wipe.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Pages that are not B-tree nodes start with a page number. Under this limit, none of them can
 * start with TABLE_LEAF. */
#define LIMIT_PAGES "PRAGMA max_page_count = 0x0CFFFFFF"

enum {
    PAGE_BYTES = 4096, /* SQLite's default */
    TABLE_LEAF = 0x0D,
    CELL_COUNT_AT = 3,
    CONTENT_START_AT = 5,
    LEAF_HEADER_BYTES = 8
};

static size_t read_u16(const uint8_t *bytes)
{
    return (size_t)bytes[0] << 8 | bytes[1];
}

/* Zeroes the space between the cell pointers and the cells, and says whether anything changed. */
static bool wipe_page(uint8_t page[PAGE_BYTES])
{
    static const uint8_t ZEROS[PAGE_BYTES];
    const size_t start = LEAF_HEADER_BYTES + 2 * read_u16(page + CELL_COUNT_AT);
    const size_t end = read_u16(page + CONTENT_START_AT);
    if (page[0] != TABLE_LEAF || start >= end || end > PAGE_BYTES ||
        memcmp(page + start, ZEROS, end - start) == 0)
        return false;
    memset(page + start, 0, end - start);
    return true;
}

static int write_wiped(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    const SqliteWiper *wiper = (const SqliteWiper *)file->pMethods;
    uint8_t page[PAGE_BYTES];
    const bool wiped = size == PAGE_BYTES && wipe_page(memcpy(page, bytes, PAGE_BYTES));
    return wiper->inner->xWrite(file, wiped ? page : bytes, size, offset);
}

/* Only unused bytes change, so a crash at any point does no harm. */
static int wipe_file(const SqliteWiper *wiper)
{
    uint8_t page[PAGE_BYTES];
    sqlite3_int64 size = 0;
    int status = wiper->inner->xFileSize(wiper->file, &size);
    for (sqlite3_int64 at = 0; status == SQLITE_OK && at + PAGE_BYTES <= size; at += PAGE_BYTES) {
        status = wiper->inner->xRead(wiper->file, page, PAGE_BYTES, at);
        if (status == SQLITE_OK && wipe_page(page))
            status = wiper->inner->xWrite(wiper->file, page, PAGE_BYTES, at);
    }
    return status == SQLITE_OK ? wiper->inner->xSync(wiper->file, SQLITE_SYNC_FULL) : status;
}

static int note_row(void *found, int count, char **values, char **names)
{
    (void)count;
    (void)values;
    (void)names;
    *(bool *)found = true;
    return 0;
}

/* A file's user_version is 1 once it has been wiped. */
int sqlite_wiper_install(SqliteWiper *wiper, sqlite3 *db)
{
    int status = sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &wiper->file);
    if (status != SQLITE_OK ||
        (status = sqlite3_exec(db, LIMIT_PAGES, NULL, NULL, NULL)) != SQLITE_OK)
        return status;
    wiper->inner = wiper->file->pMethods;
    wiper->methods = *wiper->inner;
    wiper->methods.xWrite = write_wiped;
    wiper->file->pMethods = &wiper->methods;
    bool unwiped = false;
    status = sqlite3_exec(db,
                          "SELECT 1 FROM pragma_user_version, pragma_page_size WHERE user_version "
                          "= 0 AND page_size = 4096",
                          note_row, &unwiped, NULL);
    if (status != SQLITE_OK || !unwiped || (status = wipe_file(wiper)) != SQLITE_OK)
        return status;
    return sqlite3_exec(db, "PRAGMA user_version = 1", NULL, NULL, NULL);
}
