#include "server/store/move.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/console/text.h"
#include "server/store/binding.h"
#include "server/store/deployment.h"
#include "server/store/keys.h"
#include "server/store/pg_values.h"
#include "server/store/schema.h"
#include "server/store/state_dir.h"

#define MOVED_FILE "timbre.db.moved"
#define BATCH_ROWS "256"

enum {
    MAX_TABLES = 64,
    TEXT_BYTES = 512,
    TIMEOUT_MS = 10 * 60 * 1000
};

/* A sum of row hashes, so independent of the rows' order. */
typedef struct {
    uint64_t rows;
    uint64_t sums[CRYPTO_HASH_BYTES / sizeof(uint64_t)];
} Checksum;

typedef struct {
    char name[64];
    size_t columns;
    Checksum checksum; /* in SQLite */
} Table;

typedef struct {
    Config config; /* with a longer store.timeout */
    Db from;
    Sql to;
    bool copies; /* false if PostgreSQL already holds a deployment, which must then be this one */
    Table tables[MAX_TABLES];
    size_t table_count;
} Move;

/* A row's hash is the hash of its values' hashes, each taken in PostgreSQL's wire format. */
static void checksum_add(Checksum *checksum, const SqlValue *arguments)
{
    PgParameters row;
    uint8_t hashes[PG_MAX_PARAMETERS][CRYPTO_HASH_BYTES] = {0};
    pg_bind(&row, arguments);
    for (int i = 0; i < row.count; i++)
        if (row.values[i])
            crypto_hash((Span){(const uint8_t *)row.values[i], (size_t)row.lengths[i]}, hashes[i]);
    Checksum one;
    crypto_hash((Span){hashes[0], (size_t)row.count * CRYPTO_HASH_BYTES}, (uint8_t *)one.sums);
    for (size_t i = 0; i < COUNT_OF(one.sums); i++)
        checksum->sums[i] += one.sums[i];
    checksum->rows++;
}

/* In the order of their creation, so each comes after those that it refers to. */
static bool list_tables(Move *move, Error *error)
{
    Rows rows;
    if (!sql_query(&move->from.sql,
                   "SELECT name, (SELECT count(*) FROM pragma_table_info(s.name)) FROM"
                   " sqlite_schema s WHERE type = 'table' AND name <> 'timbre_schema'"
                   " AND name NOT LIKE 'sqlite%' ORDER BY rowid",
                   NO_ARGS, &rows, error))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        const char *name = rows.row[i][0].text;
        if (i == MAX_TABLES || rows.row[i][1].integer > PG_MAX_PARAMETERS ||
            name[strspn(name, "abcdefghijklmnopqrstuvwxyz_")])
            return error_set(error, "the table \"%s\" is not Timbre's", name);
        Table *table = &move->tables[move->table_count++];
        snprintf(table->name, sizeof table->name, "%s", name);
        table->columns = (size_t)rows.row[i][1].integer;
    }
    return true;
}

/* `insert` may be NULL. */
static bool take_rows(Sql *to, const char *insert, Rows rows, size_t columns, Checksum *checksum,
                      Error *error)
{
    for (size_t i = 0; i < rows.count; i++) {
        SqlValue arguments[PG_MAX_PARAMETERS + 1] = {0};
        memcpy(arguments, rows.row[i], columns * sizeof *arguments);
        checksum_add(checksum, arguments);
        if (insert && !sql_run(to, insert, arguments, error))
            return false;
    }
    return true;
}

static bool copy_table(Move *move, Table *table, Error *error)
{
    char select[TEXT_BYTES], insert[TEXT_BYTES];
    snprintf(select, sizeof select,
             "SELECT *, rowid FROM %.63s WHERE rowid > $1 ORDER BY rowid LIMIT " BATCH_ROWS,
             table->name);
    char *end = insert + sprintf(insert, "INSERT INTO %.63s VALUES (", table->name);
    for (size_t i = 1; i <= table->columns; i++)
        end += sprintf(end, "$%zu%s", i, i < table->columns ? ", " : ")");
    for (int64_t last = INT64_MIN;;) {
        Rows rows;
        if (!sql_query(&move->from.sql, select, ARGS(INT(last)), &rows, error))
            return false;
        if (!rows.count)
            return true;
        last = rows.row[rows.count - 1][table->columns].integer;
        /* SELECT 1 flushes the pipeline of inserts, which bounds the memory used. */
        if (!take_rows(&move->to, move->copies ? insert : NULL, rows, table->columns,
                       &table->checksum, error) ||
            !sql_query(&move->to, "SELECT 1", NO_ARGS, &rows, error))
            return false;
        arena_clear(&move->from.sql.arena);
        arena_clear(&move->to.arena);
    }
}

static bool check_table(Move *move, const Table *table, Error *error)
{
    char declare[TEXT_BYTES], fetch[TEXT_BYTES];
    snprintf(declare, sizeof declare, "DECLARE all_%.63s NO SCROLL CURSOR FOR SELECT * FROM %.63s",
             table->name, table->name);
    snprintf(fetch, sizeof fetch, "FETCH " BATCH_ROWS " FROM all_%.63s", table->name);
    Checksum found = {0};
    Rows rows = {.count = 1};
    bool read = sql_run(&move->to, declare, NO_ARGS, error);
    while (read && rows.count) {
        read = sql_query(&move->to, fetch, NO_ARGS, &rows, error) &&
               take_rows(NULL, NULL, rows, table->columns, &found, error);
        arena_clear(&move->to.arena);
    }
    return read && (memcmp(&found, &table->checksum, sizeof found) == 0 ||
                    error_set(error, "%s: its table %s differs from SQLite's",
                              move->copies ? "PostgreSQL did not keep what it was sent"
                                           : "the PostgreSQL database is already in use",
                              table->name));
}

/* Identity columns were copied explicitly, so their sequences must be advanced to match. */
static bool resume_numbering(Sql *sql, const Table *table, Error *error)
{
    Rows rows;
    bool done = sql_query(sql,
                          "SELECT format('SELECT setval(pg_get_serial_sequence(%L, %L), max(%I))"
                          " FROM %I', table_name, column_name, column_name, table_name) FROM"
                          " information_schema.columns WHERE is_identity = 'YES'"
                          " AND table_schema = current_schema() AND table_name = $1",
                          ARGS(TEXT(table->name)), &rows, error);
    for (size_t i = 0; done && i < rows.count; i++)
        done = sql_run(sql, rows.row[i][0].text, NO_ARGS, error);
    return done;
}

static bool fill(Move *move, FILE *report, Error *error)
{
    int64_t deployments;
    if (!schema_migrate(&move->to, &move->config, error) ||
        !sql_integer(&move->to, "SELECT count(*) FROM deployment", NO_ARGS, &deployments, error))
        return false;
    move->copies = deployments == 0;
    for (Table *table = move->tables; table < move->tables + move->table_count; table++) {
        char analyze[TEXT_BYTES];
        snprintf(analyze, sizeof analyze, "ANALYZE %.63s", table->name);
        if (!copy_table(move, table, error) || !check_table(move, table, error) ||
            !sql_run(&move->to, analyze, NO_ARGS, error) ||
            !resume_numbering(&move->to, table, error))
            return false;
        fprintf(report, "%-16s %12llu rows match\n", table->name,
                (unsigned long long)table->checksum.rows);
        fflush(report);
    }
    return true;
}

static bool open_sqlite(Move *move, Error *error)
{
    Sql *sql = &move->from.sql;
    return (move->from.keyring = keyring_open(move->config.store.key_file, error)) &&
           sql_open(sql, &SQLITE_DIALECT, &move->config, NULL, error) &&
           sql_begin(sql, (SqlLocks){0}, error) &&
           sql_end(sql, schema_migrate(sql, &move->config, error), error) &&
           deployment_read(&move->from, &(Deployment){0}, error) &&
           keys_check(&move->from, error) && list_tables(move, error);
}

static bool transfer(const Config *config, FILE *report, Error *error)
{
    Move move = {.config = *config};
    move.config.store.timeout_ms = TIMEOUT_MS;
    const bool moved = open_sqlite(&move, error) &&
                       sql_open(&move.to, &POSTGRESQL_DIALECT, &move.config, NULL, error) &&
                       sql_begin(&move.to, (SqlLocks){0}, error) &&
                       sql_end(&move.to, fill(&move, report, error), error);
    sql_close(&move.to);
    sql_close(&move.from.sql);
    keyring_free(move.from.keyring);
    return moved;
}

static bool set_aside(const Config *config, FILE *report, Error *error)
{
    const Path old = state_path(config, SQLITE_FILE), moved = state_path(config, MOVED_FILE);
    if (!binding_record(config, error))
        return false;
    if (rename(old.text, moved.text) != 0)
        return error_set(error, "cannot rename %s: %s", old.text, strerror(errno));
    fprintf(report,
            "PostgreSQL now holds the deployment; start timbred with the same store.url.\n"
            "Later erasures do not reach %s, so delete it once all is well.\n",
            TEXT_ESCAPED(moved.text));
    return true;
}

bool move_to_postgresql(const Config *config, FILE *report, Error *error)
{
    if (!*config->store.url)
        return error_set(error, "set store.url to the PostgreSQL database to move to");
    if (access(state_path(config, SQLITE_FILE).text, F_OK) != 0)
        return error_set(error, "cannot move %s: %s", state_path(config, SQLITE_FILE).text,
                         strerror(errno));
    StateLock lock;
    const bool moved = state_lock(config, &lock, error) && transfer(config, report, error) &&
                       set_aside(config, report, error);
    state_unlock(&lock);
    return moved;
}
