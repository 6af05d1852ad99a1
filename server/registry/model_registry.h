/* The models in memory, which are loaded from the store when first needed. For any thread. */
#pragma once

#include <stdatomic.h>

#include "models/engine/model.h"
#include "server/store/store.h"

typedef struct SharedModel {
    Model *model;
    char digest[2 * CRYPTO_HASH_BYTES + 1];
    atomic_size_t users;
    LIST_ENTRY(SharedModel) link;
} SharedModel;

SharedModel *shared_model_keep(SharedModel *shared);

/* Takes NULL. */
void shared_model_release(SharedModel *shared);

/* The rate that moving to a new model needs, and that backends commonly ask for. */
#define STRICT_FALSE_ACCEPT_RATE 0.001

/* A sentence in `warning` if its calibration cannot hold that rate. */
MUST_CHECK bool shared_model_is_coarse(const SharedModel *shared, Error *warning);

/* Whether its calibration covers policy.false_accept_rate. */
MUST_CHECK bool shared_model_holds_rate(const SharedModel *shared, const Config *config,
                                        Error *error);

/* Reads the configured model, or the shipped one, and checks that its calibration can hold the
 * configured rate. The caller frees `file->bytes` and releases the result. */
MUST_CHECK SharedModel *shared_model_read(const Config *config, Span *file, Error *error);

typedef struct ModelRegistry ModelRegistry;

MUST_CHECK ModelRegistry *model_registry_new(Error *error);

/* Takes NULL. */
void model_registry_free(ModelRegistry *registry);

/* Whether it has ever held a model with a network. */
bool model_registry_has_network(const ModelRegistry *registry);

/* The model with the calibration that the store has now. The caller releases it. */
MUST_CHECK SharedModel *model_registry_get(ModelRegistry *registry, Db *db, const char *hash,
                                           Error *error);
MUST_CHECK SharedModel *model_registry_current(ModelRegistry *registry, Db *db, Error *error);

/* Makes the configured model the current one. It waits for the writer. */
MUST_CHECK bool model_registry_publish(ModelRegistry *registry, Store *store, const Config *config,
                                       const Log *log, Error *error);

/* Loads the store's models, and lets go of those that it no longer has. */
MUST_CHECK bool model_registry_follow(ModelRegistry *registry, Db *db, Error *error);
