#include "server/store/writer.h"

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

static bool commit_group(Committer *committer, Job *first, Error *error)
{
    Db *db = committer->db;
    committer->count = 0;
    bool sound = sql_begin(&db->sql, error);
    for (Job *job = first; job;) {
        Task *task = CONTAINER_OF(job, Task, job);
        committer->group[committer->count++] = task;
        sound = sound && apply(db, task, error);
        job = committer->count < GROUP_MAX_TASKS ? queue_take(committer->queue, 0) : NULL;
    }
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
