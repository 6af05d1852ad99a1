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

/* A task that fails is undone alone. False if the whole transaction is lost. */
static bool apply(Db *db, Task *task, Error *error)
{
    sql_start_part(&db->sql);
    task_run(task, db);
    if (db->sql.failed) {
        *error = task->error;
        return false;
    }
    return sql_end_part(&db->sql, task->ok, error);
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

static bool scopes_overlap(const Scope *a, const Scope *b)
{
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++)
            if (a->keys[i] == b->keys[j])
                return true;
    return !a->shared || !b->shared;
}

/* Reads ahead for the tasks from `first` on, as long as none could change what a later one reads.
 * Gives the end of those tasks. One that locks the whole database reads as it goes. */
static size_t read_ahead(Committer *committer, size_t first)
{
    Task **group = committer->group;
    sql_forget(&committer->db->sql);
    if (!group[first]->scope.shared)
        return first + 1;
    for (size_t end = first; end < committer->count; end++) {
        for (size_t i = first; i < end; i++)
            if (scopes_overlap(&group[i]->scope, &group[end]->scope))
                return end;
        task_read_ahead(group[end], committer->db);
    }
    return committer->count;
}

/* Commonly it waits for the database twice: for the locks and all reads, then for all writes and
 * the commit. */
static bool commit_group(Committer *committer, Job *job, Error *error)
{
    Db *db = committer->db;
    committer->count = 0;
    do
        committer->group[committer->count++] = CONTAINER_OF(job, Task, job);
    while (committer->count < GROUP_MAX_TASKS && (job = queue_take(committer->queue, 0)));
    size_t end = read_ahead(committer, 0);
    bool sound = sql_begin(&db->sql, group_locks(committer), error);
    for (size_t i = 0; sound && i < committer->count; i++) {
        if (i == end)
            end = read_ahead(committer, i);
        sound = apply(db, committer->group[i], error);
    }
    sql_forget(&db->sql);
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
