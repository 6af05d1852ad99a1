/* The database, its keys, and the threads that use them. */
#pragma once

#include "server/runtime/log.h"
#include "server/store/task.h"

typedef struct Store Store;

/* Sets up an empty database with a key and an admin token, and migrates an old one. Fails if a key
 * that the database needs is missing. Both arguments must outlive the store. */
MUST_CHECK Store *store_open(const Config *config, const Log *log, Error *error);

/* Finishes the tasks already submitted. Takes NULL. */
void store_close(Store *store);

const Dialect *store_dialect(const Store *store);

/* From any thread. */
void store_submit(Store *store, Lane lane, Task *task);

typedef bool (*StoreWork)(void *context, Db *db, Error *error);

/* Runs a task and waits for it. Never call it on a loop, or from the same lane. */
MUST_CHECK bool store_run(Store *store, Lane lane, StoreWork work, void *context, Error *error);

/* Issues a new admin token if the state directory holds a request for one. Waits likewise. */
MUST_CHECK bool store_renew_admin_token(Store *store, Error *error);
