#include "server/store/task.h"

#include <string.h>

#include "common/base/clock.h"

void scope_add_speaker(Scope *scope, const char *id)
{
    scope->shared = scope->count < SCOPE_MAX_SPEAKERS;
    if (!scope->shared)
        return;
    uint8_t hash[CRYPTO_HASH_BYTES];
    crypto_hash((Span){(const uint8_t *)id, strlen(id)}, hash);
    memcpy(&scope->keys[scope->count++], hash, sizeof(int64_t));
}

void task_read_ahead(Task *task, Db *db)
{
    db->sql.task = task;
    if (task->read_ahead)
        task->read_ahead(task, db);
}

void task_run(Task *task, Db *db)
{
    const bool late = task->deadline_ms && clock_steady_ms() > task->deadline_ms;
    db->sql.task = task;
    db->shared_scope = task->scope.shared;
    db->now_ms = clock_calendar_ms();
    db->sql.failed = db->sql.must_scrub = db->met_damage = false;
    task->ok = late ? error_set(&task->error, "the store did not answer in time")
                    : task->work(task, db, &task->error);
    task->store_failed = late || db->sql.failed;
    task->awaits_scrub = task->ok && db->sql.must_scrub && db->sql.dialect->scrub;
    arena_clear(&db->sql.arena);
}

void task_finish(Task *task)
{
    if (task->over)
        sem_post(task->over);
    else
        loop_post(task->loop, &task->job);
}
