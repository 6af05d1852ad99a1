/* Encrypted records. Each is bound to its owner, kind, slot and model, so that none can be passed
 * off as another. */
#pragma once

#include "server/store/db.h"

/* These numbers are stored. A new kind also needs a row in secrets.c's KINDS. */
typedef enum {
    SECRET_VOICEPRINT = 1,
    SECRET_ENROLLMENT_FINGERPRINT = 2,
    SECRET_CALL_FINGERPRINT = 3,
    SECRET_WATCHLIST_VOICEPRINT = 4,
    SECRET_STAFF_VOICEPRINT = 5,
    SECRET_FLAGGED_VOICEPRINT = 6,
    SECRET_FAILED_VOICEPRINT = 7,
    SECRET_INDEX_ENTRY = 8,
} SecretKind;

typedef struct {
    const char *owner;
    SecretKind kind;
    int64_t slot;
    const char *model; /* "" for none */
} SecretName;

/* For records in a table of their own. Both results are in the arena. */
MUST_CHECK bool secret_seal(Db *db, SecretName name, const char *key_id, Span plain, Span *sealed,
                            Error *error);
MUST_CHECK bool secret_unseal(Db *db, SecretName name, const char *key_id, Span sealed, Span *plain,
                              Error *error);

MUST_CHECK bool secret_put(Db *db, SecretName name, Span plain, Error *error);

/* `plain->bytes` is NULL if there is no such record. One that does not decrypt fails as damaged. */
MUST_CHECK bool secret_get(Db *db, SecretName name, Span *plain, Error *error);
void secret_get_ahead(Db *db, SecretName name);

typedef struct {
    int64_t slot;
    Span plain;
} Secret;

/* An owner's records of the kinds from `first` to `last`, which have no model, in later slots. */
MUST_CHECK bool secrets_get_after(Db *db, const char *owner, SecretKind first, SecretKind last,
                                  int64_t slot, Secret **secrets, size_t *count, Error *error);
void secrets_get_after_ahead(Db *db, const char *owner, SecretKind first, SecretKind last,
                             int64_t slot);

MUST_CHECK bool secrets_delete(Db *db, const char *owner, SecretKind first, SecretKind last,
                               Error *error);

MUST_CHECK bool secret_delete(Db *db, SecretName name, Error *error);

/* As secrets_delete, for data that must leave the files before the task is acknowledged. */
MUST_CHECK bool secrets_erase(Db *db, const char *owner, SecretKind first, SecretKind last,
                              Error *error);

/* Deletes all but the `count` highest slots, and perhaps the lowest. */
MUST_CHECK bool secrets_keep_latest(Db *db, const char *owner, SecretKind kind, size_t count,
                                    bool and_first, Error *error);

/* Moves up to `limit` records from one key to the active one, and says how many there were. */
MUST_CHECK bool secrets_reseal(Db *db, const char *key_id, size_t limit, size_t *count,
                               Error *error);

/* Notes the record as damaged, sets `db->met_damage` and an error, and yields false. */
bool secret_fail_damaged(Db *db, SecretName name, Error *error);

/* Writes the audit row that names a damaged record. */
MUST_CHECK bool secret_audit_damaged(Db *db, DamagedRecord record, Error *error);
