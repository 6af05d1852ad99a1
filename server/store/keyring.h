/* The encryption keys, which live in a file outside the database: one to a line in hexadecimal,
 * oldest first. A key's id is the start of its hash, so a wrong key is simply a missing one. Any
 * thread may use a keyring. */
#pragma once

#include "server/store/crypto.h"

enum {
    KEYRING_MAX_KEYS = 256
};

typedef struct {
    char text[17];
} KeyId;

typedef struct Keyring Keyring;

/* A file that does not exist gives an empty keyring. `path` must outlive it. */
MUST_CHECK Keyring *keyring_open(const char *path, Error *error);

/* Wipes it. Takes NULL. */
void keyring_free(Keyring *keyring);

/* Copies a key out, for the caller to wipe. It reads the file again before giving up. */
MUST_CHECK bool keyring_find(Keyring *keyring, const char *id, uint8_t key[CRYPTO_KEY_BYTES],
                             Error *error);

/* The ids that the file holds now, oldest first. */
MUST_CHECK bool keyring_list(Keyring *keyring, KeyId ids[KEYRING_MAX_KEYS], size_t *count,
                             Error *error);

/* Both are durable when they return. */
MUST_CHECK bool keyring_add(Keyring *keyring, KeyId *id, Error *error);
MUST_CHECK bool keyring_remove(Keyring *keyring, const char *id, Error *error);
