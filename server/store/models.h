/* Model files. The store keeps the current one and every one that a voiceprint uses. A model's
 * hash names the parts that shape a voiceprint, and its digest the whole file, with the
 * calibration. */
#pragma once

#include "server/store/db.h"

typedef struct {
    const char *hash;
    const char *digest;
    const char *recipe;
} ModelRecord;

/* Makes it the current model, replacing any calibration of the same hash. Audits a change. */
MUST_CHECK bool models_publish(Db *db, const ModelRecord *model, Span file, Error *error);

MUST_CHECK bool models_digest(Db *db, const char *hash, const char **digest, Error *error);
MUST_CHECK bool models_file(Db *db, const char *hash, Span *file, Error *error);
void models_list_ahead(Db *db); /* serves models_digest too */
MUST_CHECK bool models_list(Db *db, ModelRecord **models, size_t *count, Error *error);

/* Deletes those that nothing uses, once every call that began under them is over. */
MUST_CHECK bool models_drop_unused(Db *db, int64_t longest_call_ms, Error *error);
