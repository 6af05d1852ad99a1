#include "server/store/task.h"

#include "common/base/clock.h"

void task_run(Task *task, Db *db)
{
    const bool late = task->deadline_ms && clock_steady_ms() > task->deadline_ms;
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
