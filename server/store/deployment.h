/* The one row of state that belongs to the deployment as a whole.
 *
 * It includes the deployment's age: how long daemons have served this database. That is a clock
 * which cannot jump as the calendar can, and whose readings are stored in columns named *_age_ms.
 */
#pragma once

#include "server/store/db.h"

enum {
    AGE_STEP_MS = 60 * 1000,     /* how often a daemon advances the age */
    AGE_LAG_MS = 2 * AGE_STEP_MS /* how far it may therefore be behind */
};

/* SQL for a row that has outlived the retention $2 at the time $1. It must have by both clocks, so
 * that a wrong calendar erases nothing early; a date in the future is wrong, and does not count. */
#define EXPIRED(date, age) "(" date " < $1 - $2 OR " date " > $1) AND " OLDER_THAN_RETENTION(age)
#define OLDER_THAN_RETENTION(age) age " < (SELECT age_ms FROM deployment) - $2"

/* These numbers are stored. */
typedef enum {
    LIST_WATCHLIST, /* known fraudsters */
    LIST_STAFF,     /* the bank's own agents and prompts */
    LIST_FLAGGED,   /* callers who failed against several ids */
    LIST_FAILED,    /* the last day's callers who failed against any */
    LIST_COUNT,
} VoiceList;

typedef struct {
    const char *active_key;
    const char *model; /* the hash of the current one */
    int64_t age_ms;
    int64_t list_versions[LIST_COUNT]; /* to compare for equality only */
} Deployment;

/* False in a database that has yet to be set up, where deployment_read fails. */
MUST_CHECK bool deployment_exists(Db *db, bool *exists, Error *error);

void deployment_read_ahead(Db *db);
MUST_CHECK bool deployment_read(Db *db, Deployment *deployment, Error *error);
MUST_CHECK bool deployment_create(Db *db, const char *key_id, Error *error);

/* Adds the time since any daemon last did, but at most `elapsed_ms` by this one's steady clock. */
MUST_CHECK bool deployment_advance_age(Db *db, int64_t elapsed_ms, Error *error);
