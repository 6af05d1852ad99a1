/* The one row of state that belongs to the deployment as a whole. */
#pragma once

#include "server/store/db.h"

typedef struct {
    const char *active_key; /* NULL in a database that has yet to be set up */
    const char *model;      /* the hash of the current one */
    int64_t watchlist_version;
    /* How long daemons have served this database. It cannot jump as the calendar can, so whatever
     * is deleted for its age must be old by both. */
    int64_t age_ms;
} Deployment;

MUST_CHECK bool deployment_read(Db *db, Deployment *deployment, Error *error);
MUST_CHECK bool deployment_create(Db *db, const char *key_id, Error *error);

/* Adds the time since any daemon last did, but at most `elapsed_ms` by this one's steady clock. */
MUST_CHECK bool deployment_advance_age(Db *db, int64_t elapsed_ms, Error *error);
