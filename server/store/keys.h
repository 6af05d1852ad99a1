/* Rotation. The database lists the keys that its records may use. A key is in the key file before
 * it is on that list, and leaves the list before it may leave the file, so a crash at any point
 * loses nothing. */
#pragma once

#include "server/store/db.h"

typedef enum {
    KEY_ACTIVE,
    KEY_RETIRING,
    KEY_RETIRED,
    KEY_PREPARED,
} KeyState;

typedef struct {
    KeyId id;
    KeyState state;
} KeyInfo;

/* Fails unless the keyring has every key that the database may use. */
MUST_CHECK bool keys_check(Db *db, Error *error);

/* Those in the key file, oldest first. Fails if it lacks one that the database may use. */
MUST_CHECK bool keys_list(Db *db, KeyInfo keys[KEYRING_MAX_KEYS], size_t *count, Error *error);

MUST_CHECK bool keys_count_records(Db *db, const char *id, int64_t *records, Error *error);

/* Gives the prepared key, adding one to the key file if there is none. */
MUST_CHECK bool keys_prepare(Db *db, KeyId *id, Error *error);

MUST_CHECK bool keys_activate(Db *db, const char *id, Error *error);

/* `*id` is NULL if no key is retiring. */
MUST_CHECK bool keys_find_retiring(Db *db, const char **id, Error *error);

/* Moves one batch of records off a retiring key, and retires it once it has none. */
MUST_CHECK bool keys_retire_some(Db *db, Error *error);
