#include "server/store/keyring.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"

enum {
    LINE_BYTES = 2 * CRYPTO_KEY_BYTES + 1,
    FILE_MAX_BYTES = 2 * KEYRING_MAX_KEYS * LINE_BYTES
};

typedef struct {
    KeyId id;
    uint8_t bytes[CRYPTO_KEY_BYTES];
} Key;

typedef struct {
    Key key[KEYRING_MAX_KEYS];
    size_t count;
} Keys;

struct Keyring {
    const char *path;
    pthread_mutex_t mutex;
    Keys keys; /* as last read */
};

static void name_key(Key *key)
{
    uint8_t hash[CRYPTO_HASH_BYTES];
    crypto_hash((Span){key->bytes, sizeof key->bytes}, hash);
    crypto_to_hex(hash, sizeof key->id.text / 2, key->id.text);
}

static bool parse(char *text, Keys *keys)
{
    char *rest;
    for (char *line = strtok_r(text, " \r\n", &rest); line; line = strtok_r(NULL, " \r\n", &rest)) {
        if (keys->count == KEYRING_MAX_KEYS)
            return false;
        Key *key = &keys->key[keys->count++];
        size_t size;
        if (OPENSSL_hexstr2buf_ex(key->bytes, sizeof key->bytes, &size, line, 0) != 1 ||
            size != sizeof key->bytes)
            return false;
        name_key(key);
    }
    return true;
}

static bool read_keys(const char *path, Keys *keys, Error *error)
{
    keys->count = 0;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return true;
    size_t size;
    char *text = (char *)file_read(path, FILE_MAX_BYTES, &size, error);
    if (!text)
        return false;
    const bool parsed = parse(text, keys);
    memory_wipe_free(text, size);
    return parsed || error_set(error, "%s: each line must be a key of 64 hexadecimal digits", path);
}

/* Installs `keys` if `keep`, and wipes the argument either way. */
static bool adopt(Keyring *keyring, Keys *keys, bool keep)
{
    if (keep) {
        pthread_mutex_lock(&keyring->mutex);
        keyring->keys = *keys;
        pthread_mutex_unlock(&keyring->mutex);
    }
    explicit_bzero(keys, sizeof *keys);
    return keep;
}

static bool refresh(Keyring *keyring, Error *error)
{
    Keys keys = {0};
    return adopt(keyring, &keys, read_keys(keyring->path, &keys, error));
}

static bool write_keys(const char *path, const Keys *keys, Error *error)
{
    char text[KEYRING_MAX_KEYS * LINE_BYTES];
    for (size_t i = 0; i < keys->count; i++) {
        crypto_to_hex(keys->key[i].bytes, CRYPTO_KEY_BYTES, text + i * LINE_BYTES);
        text[(i + 1) * LINE_BYTES - 1] = '\n';
    }
    const bool written = file_replace(path, text, keys->count * LINE_BYTES, 0600, error);
    explicit_bzero(text, sizeof text);
    return written;
}

Keyring *keyring_open(const char *path, Error *error)
{
    Keyring *keyring = memory_new(1, sizeof *keyring, error);
    if (!keyring)
        return NULL;
    keyring->path = path;
    pthread_mutex_init(&keyring->mutex, NULL);
    if (refresh(keyring, error))
        return keyring;
    keyring_free(keyring);
    return NULL;
}

void keyring_free(Keyring *keyring)
{
    if (keyring)
        pthread_mutex_destroy(&keyring->mutex);
    memory_wipe_free(keyring, sizeof *keyring);
}

static size_t index_of(const Keys *keys, const char *id)
{
    size_t place = 0;
    while (place < keys->count && strcmp(keys->key[place].id.text, id) != 0)
        place++;
    return place;
}

static bool copy_key(Keyring *keyring, const char *id, uint8_t key[CRYPTO_KEY_BYTES])
{
    pthread_mutex_lock(&keyring->mutex);
    const size_t place = index_of(&keyring->keys, id);
    const bool found = place < keyring->keys.count;
    if (found)
        memcpy(key, keyring->keys.key[place].bytes, CRYPTO_KEY_BYTES);
    pthread_mutex_unlock(&keyring->mutex);
    return found;
}

/* Fails unless the file has the key `id`. A file that has lost keys must not replace the copy in
 * memory, which may be the last. */
static bool read_requiring(const Keyring *keyring, const char *id, Keys *keys, Error *error)
{
    if (!read_keys(keyring->path, keys, error))
        return false;
    return index_of(keys, id) < keys->count ||
           error_set(error,
                     "%s %s the key %s, which encrypts the database; put back the right key file",
                     keyring->path,
                     keys->count ? "does not hold" : "is missing or empty, and with it", id);
}

bool keyring_find(Keyring *keyring, const char *id, uint8_t key[CRYPTO_KEY_BYTES], Error *error)
{
    if (copy_key(keyring, id, key))
        return true;
    Keys keys = {0};
    return adopt(keyring, &keys, read_requiring(keyring, id, &keys, error)) &&
           (copy_key(keyring, id, key) || error_set(error, "the key file is being changed"));
}

bool keyring_list(Keyring *keyring, KeyId ids[KEYRING_MAX_KEYS], size_t *count, Error *error)
{
    Keys keys = {0};
    const bool read = read_keys(keyring->path, &keys, error);
    *count = keys.count;
    for (size_t i = 0; i < keys.count; i++)
        ids[i] = keys.key[i].id;
    explicit_bzero(&keys, sizeof keys);
    return read;
}

static bool append(Keys *keys, KeyId *id, Error *error)
{
    if (keys->count == KEYRING_MAX_KEYS)
        return error_set(error, "the key file holds %d keys; drop some retired ones",
                         KEYRING_MAX_KEYS);
    Key *key = &keys->key[keys->count++];
    if (!crypto_random(key->bytes, sizeof key->bytes, error))
        return false;
    name_key(key);
    *id = key->id;
    return true;
}

bool keyring_add(Keyring *keyring, KeyId *id, Error *error)
{
    Keys keys = {0};
    return adopt(keyring, &keys,
                 read_keys(keyring->path, &keys, error) && append(&keys, id, error) &&
                     write_keys(keyring->path, &keys, error));
}

bool keyring_remove(Keyring *keyring, const char *id, Error *error)
{
    Keys keys = {0};
    const bool found = read_requiring(keyring, id, &keys, error);
    if (found) {
        const size_t place = index_of(&keys, id);
        keys.count--;
        memmove(&keys.key[place], &keys.key[place + 1], (keys.count - place) * sizeof(Key));
    }
    return adopt(keyring, &keys, found && write_keys(keyring->path, &keys, error));
}
