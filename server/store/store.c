#include "server/store/store.h"

#include "common/base/memory.h"
#include "server/runtime/thread.h"
#include "server/store/admin_token.h"
#include "server/store/binding.h"
#include "server/store/deployment.h"
#include "server/store/keys.h"
#include "server/store/schema.h"
#include "server/store/state_dir.h"
#include "server/store/tenants.h"
#include "server/store/writer.h"

enum {
    QUEUE_WRITE,
    QUEUE_BACKGROUND,
    QUEUE_READ,
    QUEUE_COUNT,
    READERS_PER_CORE = 2 /* so that one waiting for the disk does not idle its core */
};

typedef struct {
    size_t role; /* its queue's number */
    Queue *queue;
    Db db;
    pthread_t thread;
} Worker;

struct Store {
    const Config *config;
    const Log *log;
    StateLock lock;
    Keyring *keyring;
    Damage *damage;
    Queue queues[QUEUE_COUNT];
    Worker *workers; /* in the order of their queues */
    size_t started;
};

typedef struct {
    Task task;
    StoreWork work;
    void *context;
} Errand;

static void *serve(void *context)
{
    Worker *worker = context;
    if (worker->role == QUEUE_WRITE) {
        thread_wake_promptly();
        writer_run(worker->queue, &worker->db);
        return NULL;
    }
    if (worker->role == QUEUE_BACKGROUND)
        thread_lower_priority();
    for (Job *job; (job = queue_take(worker->queue, WAIT_FOREVER));) {
        Task *task = CONTAINER_OF(job, Task, job);
        task_read_ahead(task, &worker->db);
        task_run(task, &worker->db);
        task_finish(task);
        sql_forget(&worker->db.sql);
    }
    return NULL;
}

static bool start_worker(Store *store, size_t role, Error *error)
{
    static const char *const NAMES[] = {"writer", "background", "worker"};
    Worker *worker = &store->workers[store->started];
    *worker = (Worker){
        role, &store->queues[role], {.keyring = store->keyring, .damage = store->damage}, 0};
    const Dialect *dialect = *store->config->store.url ? &POSTGRESQL_DIALECT : &SQLITE_DIALECT;
    if (!sql_open(&worker->db.sql, dialect, store->config,
                  role == QUEUE_WRITE ? NULL : &store->workers[0].db.sql, error))
        return false;
    worker->db.sql.slow_queries = role == QUEUE_BACKGROUND;
    if (!thread_start(&worker->thread, NAMES[role], serve, worker, error)) {
        sql_close(&worker->db.sql);
        return false;
    }
    store->started++;
    return true;
}

/* A key that is already there is used: it is the operator's, or that of a start that crashed. */
static bool set_up(Store *store, Db *db, Error *error)
{
    KeyId ids[KEYRING_MAX_KEYS];
    size_t count;
    if (!binding_allow_set_up(store->config, error) ||
        !keyring_list(db->keyring, ids, &count, error) ||
        (count == 0 && !keyring_add(db->keyring, &ids[count++], error)) ||
        !deployment_create(db, ids[count - 1].text, error) ||
        !admin_token_issue(db, store->config, error))
        return false;
    log_write(store->log, LEVEL_INFO,
              "set up an empty store; the admin token is in %s and the key in %s",
              state_path(store->config, TOKEN_FILE).text, store->config->store.key_file);
    return true;
}

static bool prepare(void *context, Db *db, Error *error)
{
    const Store *store = context;
    bool exists;
    if (!schema_migrate(&db->sql, store->config, error) || !tenants_set_up(db, error) ||
        !deployment_exists(db, &exists, error))
        return false;
    return exists ? keys_check(db, error) : set_up(context, db, error);
}

static bool start(Store *store, Error *error)
{
    const size_t count = QUEUE_READ + READERS_PER_CORE * (size_t)store->config->threads;
    if (!state_lock(store->config, &store->lock, error) || !binding_check(store->config, error))
        return false;
    store->damage = damage_new(error);
    store->keyring = store->damage ? keyring_open(store->config->store.key_file, error) : NULL;
    store->workers = store->keyring ? memory_new(count, sizeof(Worker), error) : NULL;
    if (!store->workers || !start_worker(store, QUEUE_WRITE, error) ||
        !store_run(store, LANE_WRITE, prepare, store, error))
        return false;
    while (store->started < count)
        if (!start_worker(store, MIN(store->started, QUEUE_READ), error))
            return false;
    return binding_record(store->config, error) && store_renew_admin_token(store, error);
}

Store *store_open(const Config *config, const Log *log, Error *error)
{
    Store *store = memory_new(1, sizeof *store, error);
    if (!store)
        return NULL;
    *store = (Store){.config = config, .log = log};
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        queue_init(&store->queues[i]);
    if (start(store, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store)
{
    if (!store)
        return;
    while (store->workers &&
           store->started) { /* the writer last, since other tasks may wait for it */
        Worker *worker = &store->workers[--store->started];
        queue_close(worker->queue);
        pthread_join(worker->thread, NULL);
        sql_close(&worker->db.sql);
    }
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        queue_destroy(&store->queues[i]);
    free(store->workers);
    keyring_free(store->keyring);
    damage_free(store->damage);
    state_unlock(&store->lock);
    free(store);
}

const Dialect *store_dialect(const Store *store)
{
    return store->workers[0].db.sql.dialect;
}

void store_submit(Store *store, Lane lane, Task *task)
{
    const size_t role = lane == LANE_WRITE        ? QUEUE_WRITE
                        : lane == LANE_BACKGROUND ? QUEUE_BACKGROUND
                                                  : QUEUE_READ;
    queue_put(&store->queues[role], &task->job, lane_priority(lane));
}

static bool run_errand(Task *task, Db *db, Error *error)
{
    Errand *errand = CONTAINER_OF(task, Errand, task);
    return errand->work(errand->context, db, error);
}

bool store_run(Store *store, Lane lane, StoreWork work, void *context, Error *error)
{
    sem_t over;
    sem_init(&over, 0, 0);
    Errand errand = {{.work = run_errand, .over = &over}, work, context};
    store_submit(store, lane, &errand.task);
    TEMP_FAILURE_RETRY(sem_wait(&over));
    sem_destroy(&over);
    if (!errand.task.ok)
        *error = errand.task.error;
    return errand.task.ok;
}

static bool issue_token(void *context, Db *db, Error *error)
{
    const Store *store = context;
    return admin_token_issue(db, store->config, error);
}

bool store_renew_admin_token(Store *store, Error *error)
{
    if (!admin_token_is_requested(store->config))
        return true;
    if (!store_run(store, LANE_WRITE, issue_token, store, error))
        return false;
    admin_token_clear_request(store->config);
    log_write(store->log, LEVEL_WARNING, "replaced the admin token, as the state directory asked");
    return true;
}
