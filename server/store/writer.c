#include "server/store/writer.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"

enum {
    GROUP_MAX_TASKS = 64,
    CHECKPOINT_TASKS = 16, /* few, since the next decision may have to wait for it */
    SCRUB_RETRY_MS = 50,
    SCRUB_TIMEOUT_MS = 5000 /* for a task that has no deadline */
};

typedef struct {
    Queue *queue;
    Db *db;
    Task *group[GROUP_MAX_TASKS];
    size_t count;
    int64_t keys[GROUP_MAX_TASKS * SCOPE_MAX_SPEAKERS];
    size_t tasks_since_checkpoint;
    JobQueue erasures; /* committed tasks that wait for the scrub */
    bool scrub_due;
    int64_t scrub_at_ms;
} Committer;

/* A failed task is rolled back to its savepoint. False if the whole transaction is lost. */
static bool apply(Db *db, Task *task, Error *error)
{
    if (!sql_run(&db->sql, "SAVEPOINT task", NO_ARGS, error))
        return false;
    task_run(task, db);
    if (db->sql.failed) {
        *error = task->error;
        return false;
    }
    return (task->ok || sql_run(&db->sql, "ROLLBACK TO task", NO_ARGS, error)) &&
           sql_run(&db->sql, "RELEASE task", NO_ARGS, error);
}

static bool take_task(Committer *committer)
{
    Job *job = committer->count < GROUP_MAX_TASKS ? queue_take(committer->queue, 0) : NULL;
    if (job)
        committer->group[committer->count++] = CONTAINER_OF(job, Task, job);
    return job != NULL;
}

static int compare_keys(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static SqlLocks group_locks(Committer *committer)
{
    size_t count = 0;
    for (size_t i = 0; i < committer->count; i++) {
        const Scope *scope = &committer->group[i]->scope;
        if (!scope->shared || !committer->db->sql.dialect->shared)
            return (SqlLocks){0};
        memcpy(committer->keys + count, scope->keys, scope->count * sizeof *scope->keys);
        count += scope->count;
    }
    qsort(committer->keys, count, sizeof *committer->keys, compare_keys);
    return (SqlLocks){true, committer->keys, count};
}

/* Tasks that arrive meanwhile join a transaction only if it holds the whole database. */
static bool commit_group(Committer *committer, Job *first, Error *error)
{
    Db *db = committer->db;
    committer->group[0] = CONTAINER_OF(first, Task, job);
    committer->count = 1;
    while (take_task(committer))
        continue;
    const SqlLocks locks = group_locks(committer);
    bool sound = sql_begin(&db->sql, locks, error);
    for (size_t i = 0; i < committer->count || (!locks.shared && take_task(committer)); i++)
        sound = sound && apply(db, committer->group[i], error);
    return sql_end(&db->sql, sound, error);
}

static void write_group(Committer *committer, Job *first)
{
    Error error;
    const bool committed = commit_group(committer, first, &error);
    for (size_t i = 0; i < committer->count; i++) {
        Task *task = committer->group[i];
        if (!committed) {
            task->ok = task->awaits_scrub = false;
            task->store_failed = true;
            task->error = error;
        }
        if (!task->awaits_scrub) {
            task_finish(task);
            continue;
        }
        if (!task->deadline_ms)
            task->deadline_ms = clock_steady_ms() + SCRUB_TIMEOUT_MS;
        STAILQ_INSERT_TAIL(&committer->erasures, &task->job, link);
    }
    /* After a failure too: emptying the log frees space on a full disk. */
    committer->scrub_due |=
        !STAILQ_EMPTY(&committer->erasures) || (!committed && committer->db->sql.dialect->scrub);
}

static void checkpoint(Committer *committer)
{
    Sql *sql = &committer->db->sql;
    committer->tasks_since_checkpoint += committer->count;
    if (!sql->dialect->checkpoint || committer->tasks_since_checkpoint < CHECKPOINT_TASKS)
        return;
    committer->tasks_since_checkpoint = 0;
    sql->dialect->checkpoint(sql);
}

/* A long reader, such as a backup, holds the scrub up. Other writes go on meanwhile. */
static void scrub(Committer *committer)
{
    Sql *sql = &committer->db->sql;
    Error error;
    committer->scrub_due = !sql->dialect->scrub(sql, &error);
    const int64_t now_ms = clock_steady_ms();
    committer->scrub_at_ms = committer->scrub_due ? now_ms + SCRUB_RETRY_MS : 0;
    for (Job *job; (job = STAILQ_FIRST(&committer->erasures));) {
        Task *task = CONTAINER_OF(job, Task, job);
        if (committer->scrub_due && now_ms + 2 * SCRUB_RETRY_MS < task->deadline_ms)
            break;
        STAILQ_REMOVE_HEAD(&committer->erasures, link);
        if (committer->scrub_due) {
            task->ok = error_set(&task->error,
                                 "the change is made, but the old bytes stay in the "
                                 "store's log for now: %s",
                                 error.message);
            task->store_failed = true;
        }
        task_finish(task);
    }
}

void writer_run(Queue *queue, Db *db)
{
    /* An earlier run may have died between an erasure and its scrub. */
    Committer committer = {.queue = queue, .db = db, .scrub_due = db->sql.dialect->scrub != NULL};
    STAILQ_INIT(&committer.erasures);
    for (;;) {
        if (committer.scrub_due && clock_steady_ms() >= committer.scrub_at_ms)
            scrub(&committer);
        Job *job = queue_take(queue, committer.scrub_due ? committer.scrub_at_ms : WAIT_FOREVER);
        if (job) {
            write_group(&committer, job);
            checkpoint(&committer);
        } else if (STAILQ_EMPTY(&committer.erasures) && queue_is_closed(queue)) {
            return;
        }
    }
}
