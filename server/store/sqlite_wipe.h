/* Makes SQLite's secure_delete complete. That zeroes a row where it lies when it is deleted, but
 * rebalancing a B-tree may have left an earlier copy in a page's unallocated space. So that space
 * is zeroed in every leaf of a table, on its way to the database file. The layout of a page is from
 * section 1.6 of SQLite's "Database File Format". */
#pragma once

#include <sqlite3.h>

/* It must stay in place until the connection is closed. */
typedef struct {
    sqlite3_io_methods methods; /* first, so that a file leads back to its wiper */
    const sqlite3_io_methods *inner;
    sqlite3_file *file;
} SqliteWiper;

/* For the connection that checkpoints, before it has. It also wipes, once, a whole file that was
 * written without a wiper. Gives SQLite's result code. */
int sqlite_wiper_install(SqliteWiper *wiper, sqlite3 *db);
