/* A connection to the database. The rest of the store is written once over this, in the SQL that
 * SQLite and PostgreSQL share, with parameters $1, $2...; a Dialect supplies what differs. */
#pragma once

#include "server/runtime/config.h"
#include "server/store/statement.h"

/* What a transaction locks against those of other daemons. Zeroed, it is the whole database. */
typedef struct {
    bool shared;         /* it runs beside other shared ones, unless they have a key in common */
    const int64_t *keys; /* ascending, so that no two transactions deadlock */
    size_t count;
} SqlLocks;

typedef struct Sql Sql;

typedef struct {
    const char *name;
    bool shared; /* other daemons may use the same database */

    /* What the schema's @int, @real, @text (compared as bytes), @blob, @serial (a primary key that
     * the database numbers upwards) and @strict (a table's options) stand for, in that order. */
    const char *schema_words[6];

    /* Sets `sql->handle`. A daemon's one writing connection is opened first, with NULL for
     * `writer`, and is closed last. It must be idle while the others open. */
    bool (*open)(Sql *sql, const Config *config, const Sql *writer, Error *error);
    void (*close)(Sql *sql);

    /* Starts a transaction that holds the locks, and sees all that their earlier holders wrote.
     * Then it executes `reads`, which may be NULL. */
    bool (*begin)(Sql *sql, SqlLocks locks, Statement *reads, Error *error);
    bool (*commit)(Sql *sql, Error *error);

    /* Runs a list of statements in order, in one exchange with the database, and puts their rows in
     * `sql->arena`. Of several, none writes. */
    bool (*execute)(Sql *sql, Statement *list, Error *error);

    /* Inside a transaction, queues a statement whose rows nobody wants. If it fails, a later
     * `execute` does. May be NULL. */
    bool (*send)(Sql *sql, const char *statement, const SqlValue *arguments, Error *error);

    /* Ends a transaction, if one is still open, whatever went wrong in it. */
    void (*roll_back)(Sql *sql);

    /* Erases deleted data from the files. A reader may make it fail for a while. May be NULL. */
    bool (*scrub)(Sql *sql, Error *error);

    /* Between transactions, checkpoints the log, so that no commit has to. May be NULL. */
    void (*checkpoint)(Sql *sql);

    /* Writes a consistent copy of the database to a new file. May be NULL. */
    bool (*snapshot)(Sql *sql, const char *path, Error *error);
} Dialect;

/* Used by one thread at a time. */
struct Sql {
    const Dialect *dialect;
    void *handle;
    Arena arena; /* results, and whatever else lasts until the task ends */
    bool failed; /* a statement failed, so the transaction is lost */
    bool in_transaction;
    bool lost_transaction; /* since this was last cleared */
    bool migrating;        /* statements may take hours */
    bool slow_queries;     /* statements may take much longer than store.timeout */
    bool must_scrub;       /* the task deleted data that must also leave the files */

    /* See sql_read_ahead and sql_start_part. */
    Arena lists; /* holds the statements */
    Statement *ahead;
    Statement *held, *last_held;
    bool ahead_has_run;
    const void *task; /* the present one, until it writes */
    enum {
        UNDO_NOTHING,
        UNDO_BY_HOLDING,
        UNDO_BY_SAVEPOINT
    } undo;
};

extern const Dialect SQLITE_DIALECT;
extern const Dialect POSTGRESQL_DIALECT;

/* On failure there is nothing to close. */
MUST_CHECK bool sql_open(Sql *sql, const Dialect *dialect, const Config *config, const Sql *writer,
                         Error *error);

/* Safe on a zeroed Sql. */
void sql_close(Sql *sql);

MUST_CHECK bool sql_query(Sql *sql, const char *statement, const SqlValue *arguments, Rows *rows,
                          Error *error);
MUST_CHECK bool sql_run(Sql *sql, const char *statement, const SqlValue *arguments, Error *error);

/* The first column of the first row; 0 if there is none. */
MUST_CHECK bool sql_integer(Sql *sql, const char *statement, const SqlValue *arguments,
                            int64_t *value, Error *error);

/* An array in the arena, with a record of `size` bytes for each row. */
typedef void (*RowReader)(const SqlValue *row, void *record);
MUST_CHECK void *sql_select(Sql *sql, const char *statement, const SqlValue *arguments,
                            RowReader read, size_t size, size_t *count, Error *error);

MUST_CHECK bool sql_begin(Sql *sql, SqlLocks locks, Error *error);

/* Commits if `keep`; otherwise, or if that fails, rolls back. Returns whether it committed. */
MUST_CHECK bool sql_end(Sql *sql, bool keep, Error *error);

/* Names a query that `sql->task` is likely to make. All that are named run in one exchange, at
 * sql_begin or at the next query, and no more may be named until sql_forget. The task gets these
 * rows the first time that it makes the query, unless it has written by then. So the tasks before
 * it must not change them. */
void sql_read_ahead(Sql *sql, const char *statement, const SqlValue *arguments);

/* Likewise for rows that no task will change: they serve every task, any number of times. */
void sql_read_ahead_for_all(Sql *sql, const char *statement, const SqlValue *arguments);

/* Between tasks, drops all that was read ahead. */
void sql_forget(Sql *sql);

/* Enclose a part of a transaction that can be undone alone. Its writes are held back until it ends,
 * so it needs a savepoint only if it queries the database after one. A failure loses the whole
 * transaction. */
void sql_start_part(Sql *sql);
MUST_CHECK bool sql_end_part(Sql *sql, bool keep, Error *error);
