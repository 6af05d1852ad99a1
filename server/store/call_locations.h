/* Which daemon of a cluster has each live call's audio. */
#pragma once

#include "server/store/db.h"

/* As other daemons give it to their clients. The URL may be empty. */
typedef struct {
    const char *server;
    const char *url;
} Node;

MUST_CHECK bool call_location_put(Db *db, const char *call, Node node, int64_t lasts_ms,
                                  Error *error);

/* Leaves a row that another node has since put. */
MUST_CHECK bool call_location_delete(Db *db, const char *call, Node node, Error *error);

/* `found->server` is NULL unless a node other than `own` has the call. */
MUST_CHECK bool call_location_find(Db *db, const char *call, Node own, Node *found, Error *error);

/* Deletes the rows of daemons that died with their calls. */
MUST_CHECK bool call_locations_expire(Db *db, Error *error);
