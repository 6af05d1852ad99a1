/* The store's transactions and encryption, on SQLite or on the empty database that
 * TIMBRE_TEST_STORE_URL names. */
#include "common/base/file.h"
#include "common/base/memory.h"
#include "server/store/keys.h"
#include "server/store/secrets.h"
#include "server/store/speakers.h"
#include "server/store/store.h"
#include "tests/unit/tools/scratch.h"

static Config config;
static const Log quiet = {LEVEL_ERROR, false};
static Store *store;

typedef struct {
    Task task;
    const char *id;
    bool refuses;
    const char *statement; /* to run afterwards */
} Change;

static int open_store(void **state)
{
    Error error;
    const char *url = getenv("TIMBRE_TEST_STORE_URL");
    scratch_enter(state);
    config_init(&config);
    snprintf(config.store.url, sizeof config.store.url, "%s", url ? url : "");
    require(config_set(&config, "state_dir", "state", &error) && config_finish(&config, &error));
    require((store = store_open(&config, &quiet, &error)));
    return 0;
}

static int close_store(void **state)
{
    store_close(store);
    return scratch_leave(state);
}

static bool apply_change(Task *task, Db *db, Error *error)
{
    const Change *change = (Change *)task;
    return speaker_set_opt_out(db, change->id, true, error) &&
           (!change->statement || sql_run(&db->sql, change->statement, NO_ARGS, error)) &&
           (!change->refuses || error_set(error, "refused"));
}

/* Submitted from within a transaction, the changes make up the next. */
static bool submit_changes(void *context, Db *db, Error *error)
{
    (void)db;
    (void)error;
    for (Change *change = context; change->id; change++)
        store_submit(store, LANE_WRITE, &change->task);
    return true;
}

static bool check_stored(void *context, Db *db, Error *error)
{
    for (const Change *change = context; change->id; change++) {
        int64_t time_ms;
        if (!speaker_opted_out(db, change->id, &time_ms, error) ||
            (time_ms != 0) != change->task.ok)
            return false;
    }
    return true;
}

/* Says whether the first was committed. */
static bool commit_together(Change *changes)
{
    sem_t over;
    Error error;
    sem_init(&over, 0, 0);
    for (Change *change = changes; change->id; change++)
        change->task =
            (Task){.work = apply_change, .over = &over, .deadline_ms = change->task.deadline_ms};
    assert_true(store_run(store, LANE_WRITE, submit_changes, changes, &error));
    for (const Change *change = changes; change->id; change++)
        sem_wait(&over);
    sem_destroy(&over);
    assert_true(store_run(store, LANE_URGENT, check_stored, changes, &error));
    return changes->task.ok;
}

static void a_task_that_refuses_or_is_late_is_undone_alone(void **state)
{
    (void)state;
    Change changes[] = {{.id = "a"},
                        {.id = "b", .refuses = true},
                        {.id = "c", .task.deadline_ms = 1},
                        {.id = "d"},
                        {.id = NULL}};
    assert_true(commit_together(changes));
    assert_true(changes[0].task.ok && !changes[1].task.ok && !changes[2].task.ok &&
                changes[3].task.ok);
    assert_true(!changes[1].task.store_failed && changes[2].task.store_failed);
}

static void a_failed_statement_fails_its_whole_group_and_no_later_one(void **state)
{
    (void)state;
    Change changes[] = {{.id = "e"},
                        {.id = "f", .statement = "INSERT INTO keys SELECT key_id FROM keys"},
                        {.id = "g"},
                        {.id = NULL}};
    assert_false(commit_together(changes));
    for (size_t i = 0; i < 3; i++)
        assert_true(!changes[i].task.ok && changes[i].task.store_failed);
    changes[1].statement = NULL;
    assert_true(commit_together(changes) && changes[1].task.ok);
}

enum {
    COUNTERS = 6,
    INCREMENTS = 200
};

#define READ_COUNTER "SELECT time_ms FROM opt_outs WHERE id = $1"

typedef struct {
    Task task;
    char id[24];
    bool reads, rereads; /* before and after its write */
    bool refuses;
    int64_t expected;
    int64_t before, after;
} Increment;

static void read_counter_ahead(Task *task, Db *db)
{
    sql_read_ahead(&db->sql, READ_COUNTER, ARGS(TEXT(((Increment *)task)->id)));
}

static bool increment(Task *task, Db *db, Error *error)
{
    Increment *own = (Increment *)task;
    const SqlValue *id = ARGS(TEXT(own->id));
    return (!own->reads || sql_integer(&db->sql, READ_COUNTER, id, &own->before, error)) &&
           sql_run(&db->sql,
                   "INSERT INTO opt_outs VALUES ($1, 1) ON CONFLICT (id)"
                   " DO UPDATE SET time_ms = opt_outs.time_ms + 1",
                   id, error) &&
           (!own->rereads || sql_integer(&db->sql, READ_COUNTER, id, &own->after, error)) &&
           (!own->refuses || error_set(error, "refused"));
}

static bool submit_increments(void *context, Db *db, Error *error)
{
    (void)db;
    (void)error;
    for (size_t i = 0; i < INCREMENTS; i++)
        store_submit(store, LANE_WRITE, &((Increment *)context)[i].task);
    return true;
}

static void tasks_that_read_ahead_see_what_they_would_one_by_one(void **state)
{
    (void)state;
    static Increment increments[INCREMENTS];
    int64_t counts[COUNTERS] = {0};
    sem_t over;
    sem_init(&over, 0, 0);
    unsigned seed = 1;
    for (Increment *own = increments; own < increments + INCREMENTS; own++) {
        const int counter = rand_r(&seed) % COUNTERS;
        own->task = (Task){.work = increment, .read_ahead = read_counter_ahead, .over = &over};
        snprintf(own->id, sizeof own->id, "counter %d", counter);
        if (rand_r(&seed) % 16)
            scope_add_speaker(&own->task.scope, own->id);
        own->reads = rand_r(&seed) % 3 > 0;
        own->rereads = rand_r(&seed) % 3 == 0;
        own->refuses = rand_r(&seed) % 3 == 0;
        own->expected = counts[counter];
        counts[counter] += !own->refuses;
    }
    assert_true(store_run(store, LANE_WRITE, submit_increments, increments, &(Error){0}));
    for (size_t i = 0; i < INCREMENTS; i++)
        sem_wait(&over);
    sem_destroy(&over);
    for (const Increment *own = increments; own < increments + INCREMENTS; own++) {
        assert_int_equal(own->task.ok, !own->refuses);
        assert_int_equal(own->before, own->reads ? own->expected : 0);
        assert_int_equal(own->after, own->rereads ? own->expected + 1 : 0);
    }
}

static bool run_statement(void *statement, Db *db, Error *error)
{
    return sql_run(&db->sql, statement, NO_ARGS, error);
}

/* SQLite then ends the transaction by itself, and later statements would commit one by one. */
static void a_full_database_leaves_nothing_half_done(void **state)
{
    (void)state;
    if (*config.store.url)
        skip();
    Error error;
    Change changes[] = {{.id = "h"},
                        {.id = "i", .statement = "INSERT INTO keys VALUES (hex(zeroblob(99999)))"},
                        {.id = "j"},
                        {.id = NULL}};
    assert_true(store_run(store, LANE_WRITE, run_statement, "PRAGMA max_page_count = 1", &error));
    assert_false(commit_together(changes));
    assert_contains(changes[2].task.error.message, "full");
    assert_true(
        store_run(store, LANE_WRITE, run_statement, "PRAGMA max_page_count = 99999", &error));
    changes[1].statement = NULL;
    assert_true(commit_together(changes));
}

static const SecretName NAME = {"alice", SECRET_VOICEPRINT, 7, "model"};

typedef struct {
    const char *edit;
    SecretName name; /* that finds the record afterwards */
    bool opened;
} Forgery;

static bool forge(void *context, Db *db, Error *error)
{
    Forgery *forgery = context;
    Span plain;
    KeyId id;
    if (!secret_put(db, NAME, (Span){(const uint8_t *)"voice", 5}, error) ||
        !keys_prepare(db, &id, error) || !keys_activate(db, id.text, error) ||
        !keys_retire_some(db, error) || !sql_run(&db->sql, forgery->edit, NO_ARGS, error))
        return false;
    forgery->opened = secret_get(db, forgery->name, &plain, error) && plain.size == 5 &&
                      memcmp(plain.bytes, "voice", 5) == 0;
    return sql_run(&db->sql, "DELETE FROM secrets", NO_ARGS, error);
}

static void a_secret_opens_only_under_its_own_name(void **state)
{
    (void)state;
    Forgery forgeries[] = {
        {"UPDATE secrets SET slot = 7", NAME, false},
        {"UPDATE secrets SET owner = 'bob'", {"bob", SECRET_VOICEPRINT, 7, "model"}, false},
        {"UPDATE secrets SET kind = 4", {"alice", SECRET_WATCHLIST_VOICEPRINT, 7, "model"}, false},
        {"UPDATE secrets SET slot = 8", {"alice", SECRET_VOICEPRINT, 8, "model"}, false},
        {"UPDATE secrets SET model = 'other'", {"alice", SECRET_VOICEPRINT, 7, "other"}, false},
        {"UPDATE secrets SET sealed = substr(sealed, 1, 32)", NAME, false},
        {"UPDATE secrets SET sealed = substr(sealed, 1, 5)", NAME, false},
    };
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        assert_true(store_run(store, LANE_WRITE, forge, &forgeries[i], &(Error){0}));
        assert_int_equal(forgeries[i].opened, i == 0);
    }
}

enum {
    CHURNED_RECORDS = 3000,
    MARK_BYTES = 16
};

static const char MARK[MARK_BYTES + 1] = "erased ciphertxt";

/* Records of many sizes, added and deleted in a scattered order, make SQLite rebalance its pages.
 */
static bool churn(void *context, Db *db, Error *error)
{
    (void)context;
    uint8_t marks[100 * MARK_BYTES], blank[sizeof marks] = {0};
    for (size_t at = 0; at < sizeof marks; at += MARK_BYTES)
        memcpy(marks + at, MARK, MARK_BYTES);
    bool done = true;
    unsigned seed = 1;
    for (size_t i = 0; done && i < CHURNED_RECORDS; i++) {
        const size_t id = i * 1237 % CHURNED_RECORDS;
        const Span record = {id % 3 ? marks : blank, 100 + (size_t)rand_r(&seed) % 1400};
        done = sql_run(&db->sql, "INSERT INTO probes VALUES ($1, $2)", ARGS(INT(id), BLOB(record)),
                       error);
    }
    for (size_t i = 0; done && i < 20 * CHURNED_RECORDS; i++)
        done = sql_run(&db->sql, "DELETE FROM probes WHERE id = $1 AND id % 3 > 0",
                       ARGS(INT(rand_r(&seed) % CHURNED_RECORDS)), error);
    db->sql.must_scrub = true;
    return done;
}

static void rebalancing_leaves_no_copy_of_a_deleted_row(void **state)
{
    (void)state;
    if (*config.store.url)
        skip();
    Error error;
    size_t size;
    assert_true(store_run(store, LANE_WRITE, churn, NULL, &error));
    uint8_t *file = file_read("state/timbre.db", 1 << 26, &size, &error);
    assert_non_null(file);
    assert_null(memmem(file, size, MARK, MARK_BYTES));
    free(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_that_refuses_or_is_late_is_undone_alone),
        cmocka_unit_test(a_failed_statement_fails_its_whole_group_and_no_later_one),
        cmocka_unit_test(tasks_that_read_ahead_see_what_they_would_one_by_one),
        cmocka_unit_test(a_full_database_leaves_nothing_half_done),
        cmocka_unit_test(a_secret_opens_only_under_its_own_name),
        cmocka_unit_test(rebalancing_leaves_no_copy_of_a_deleted_row),
    };
    return cmocka_run_group_tests(tests, open_store, close_store);
}
