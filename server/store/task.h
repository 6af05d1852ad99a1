/* Work that leaves an event loop for a thread with a connection to the database. */
#pragma once

#include <semaphore.h>

#include "server/runtime/queue.h"
#include "server/store/db.h"

typedef enum {
    LANE_URGENT,     /* short work on a reading connection */
    LANE_LIVE,       /* the same threads, for a live call's work that no decision is waiting for */
    LANE_BULK,       /* and when neither kind waits */
    LANE_BACKGROUND, /* long work, one task at a time and at a low priority */
    LANE_WRITE,      /* all or nothing, and durable before the task is over */
} Lane;

static inline Priority lane_priority(Lane lane)
{
    return lane == LANE_URGENT ? PRIORITY_HIGH : lane == LANE_LIVE ? PRIORITY_MEDIUM : PRIORITY_LOW;
}

enum {
    SCOPE_MAX_SPEAKERS = 8
};

/* What a task of LANE_WRITE locks. Zeroed, it runs alone among all daemons' writers, which is
 * always safe. A shared task runs beside other daemons' shared tasks for other speakers. So it may
 * change only its own speakers' rows, and add to logs; of other speakers it may read stale rows.
 * Whatever else it reads, such as credentials, keys, models and voice lists, stays as it is. */
typedef struct {
    bool shared;
    size_t count;
    int64_t keys[SCOPE_MAX_SPEAKERS];
} Scope;

/* Makes the scope a shared one that includes the speaker, unless it then has too many. */
void scope_add_speaker(Scope *scope, const char *id);

typedef struct Task {
    Job job; /* runs on `loop` when the task is over, and then finds `ok` and `error` set */
    Loop *loop;
    bool (*work)(struct Task *task, Db *db, Error *error);
    void (*read_ahead)(struct Task *task, Db *db); /* see sql_read_ahead; may be NULL */
    int64_t deadline_ms; /* on the steady clock: it fails if it has not begun by then; 0 for none */
    Scope scope;
    bool ok;
    bool store_failed; /* rather than the work */
    Error error;

    /* The store's own. */
    bool awaits_scrub;
    sem_t *over; /* in place of a loop */
} Task;

/* For the store's threads. */
void task_read_ahead(Task *task, Db *db);
void task_run(Task *task, Db *db);
void task_finish(Task *task);
