#include "server/store/keys.h"

#include <string.h>

#include "server/store/deployment.h"
#include "server/store/secrets.h"

enum {
    RESEAL_BATCH = 32
};

bool keys_check(Db *db, Error *error)
{
    Rows used;
    uint8_t key[CRYPTO_KEY_BYTES];
    bool found = sql_query(&db->sql, "SELECT key_id FROM keys", NO_ARGS, &used, error);
    for (size_t i = 0; found && i < used.count; i++)
        found = keyring_find(db->keyring, used.row[i][0].text, key, error);
    explicit_bzero(key, sizeof key);
    return found;
}

static bool mark_used(const char *id, const Deployment *deployment, KeyInfo *keys, size_t count,
                      Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(keys[i].id.text, id) == 0) {
            keys[i].state = strcmp(id, deployment->active_key) == 0 ? KEY_ACTIVE : KEY_RETIRING;
            return true;
        }
    }
    return error_set(error,
                     "the key file no longer holds the key %s, which encrypts the database; "
                     "put back the right key file",
                     id);
}

bool keys_list(Db *db, KeyInfo keys[KEYRING_MAX_KEYS], size_t *count, Error *error)
{
    KeyId ids[KEYRING_MAX_KEYS];
    Deployment deployment;
    Rows used;
    if (!deployment_read(db, &deployment, error) ||
        !sql_query(&db->sql, "SELECT key_id FROM keys", NO_ARGS, &used, error) ||
        !keyring_list(db->keyring, ids, count, error))
        return false;
    for (size_t i = 0; i < *count; i++)
        keys[i] = (KeyInfo){ids[i], KEY_RETIRED};
    /* An unused key counts as prepared only if it is the newest. */
    if (*count)
        keys[*count - 1].state = KEY_PREPARED;
    for (size_t i = 0; i < used.count; i++)
        if (!mark_used(used.row[i][0].text, &deployment, keys, *count, error))
            return false;
    return true;
}

bool keys_count_records(Db *db, const char *id, int64_t *records, Error *error)
{
    return sql_integer(&db->sql,
                       "SELECT (SELECT count(*) FROM secrets WHERE key_id = $1)"
                       " + (SELECT count(*) FROM index_entries WHERE key_id = $1)",
                       ARGS(TEXT(id)), records, error);
}

bool keys_prepare(Db *db, KeyId *id, Error *error)
{
    KeyInfo keys[KEYRING_MAX_KEYS];
    size_t count;
    if (!keys_list(db, keys, &count, error))
        return false;
    if (!count || keys[count - 1].state != KEY_PREPARED)
        return keyring_add(db->keyring, id, error);
    *id = keys[count - 1].id;
    return true;
}

bool keys_activate(Db *db, const char *id, Error *error)
{
    return sql_run(&db->sql, "INSERT INTO keys VALUES ($1)", ARGS(TEXT(id)), error) &&
           sql_run(&db->sql, "UPDATE deployment SET active_key = $1", ARGS(TEXT(id)), error);
}

bool keys_find_retiring(Db *db, const char **id, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql,
                   "SELECT key_id FROM keys, deployment WHERE key_id <> active_key LIMIT 1",
                   NO_ARGS, &rows, error))
        return false;
    *id = rows.count ? rows.row[0][0].text : NULL;
    return true;
}

bool keys_retire_some(Db *db, Error *error)
{
    const char *id;
    size_t moved;
    if (!keys_find_retiring(db, &id, error))
        return false;
    if (!id)
        return true;
    if (!secrets_reseal(db, id, RESEAL_BATCH, &moved, error))
        return false;
    if (moved == RESEAL_BATCH)
        return true;
    db->sql.must_scrub = true;
    return sql_run(&db->sql, "DELETE FROM keys WHERE key_id = $1", ARGS(TEXT(id)), error);
}
