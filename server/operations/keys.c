/* Requests about encryption keys. Only the writer changes the key file. */
#include "server/store/keys.h"

#include <string.h>

#include "server/operations/operations.h"

static const Timbre__V1__KeyState STATES[] = {
    [KEY_ACTIVE] = PB(KEY_STATE__KEY_STATE_ACTIVE),
    [KEY_RETIRING] = PB(KEY_STATE__KEY_STATE_RETIRING),
    [KEY_RETIRED] = PB(KEY_STATE__KEY_STATE_RETIRED),
    [KEY_PREPARED] = PB(KEY_STATE__KEY_STATE_PREPARED),
};

bool serve_key_list(Stream *stream, Db *db, Error *error)
{
    KeyInfo keys[KEYRING_MAX_KEYS];
    Timbre__V1__KeyList list = {MESSAGE(key_list)};
    if (!keys_list(db, keys, &list.n_keys, error) ||
        !(list.keys = messages_new(db, list.n_keys, sizeof **list.keys, error)))
        return false;
    for (size_t i = 0; i < list.n_keys; i++) {
        int64_t records;
        if (!keys_count_records(db, keys[i].id.text, &records, error))
            return false;
        *list.keys[i] =
            (Timbre__V1__Key){MESSAGE(key), .id = keys[i].id.text, .state = STATES[keys[i].state],
                              .records = (uint64_t)records};
    }
    return stream_reply(stream, REPLY(KEYS, .keys = &list), error);
}

static bool report_rotation(Stream *stream, Db *db, Error *error)
{
    sem_post(&stream->service->upkeep_due);
    return serve_key_list(stream, db, error);
}

/* A key that is on one daemon's disk alone would stop all the others. */
static bool check_prepared(Stream *stream, Db *db, Error *error)
{
    KeyInfo keys[KEYRING_MAX_KEYS];
    size_t count;
    return keys_list(db, keys, &count, error) &&
           (keys[count - 1].state == KEY_PREPARED ||
            stream_refuse(stream, CONFLICT, error,
                          "other daemons may share this store, so first run key rotate --prepare "
                          "on one, and copy its key file to the rest"));
}

bool serve_key_rotate(Stream *stream, Db *db, Error *error)
{
    const bool activates = !stream->request->key_rotate->prepare;
    if (activates && db->sql.dialect->shared && !check_prepared(stream, db, error))
        return false;
    KeyId id;
    const AuditEntry entry = {.action = activates ? "key_rotate" : "key_prepare",
                              .detail = id.text};
    return keys_prepare(db, &id, error) &&
           (!activates || (keys_activate(db, id.text, error) && keys_retire_some(db, error))) &&
           stream_audit(stream, db, entry, error) &&
           stream_continue(stream, LANE_BULK, report_rotation);
}

static bool check_droppable(Stream *stream, Db *db, Error *error)
{
    const char *id = stream->request->key_drop->name;
    KeyInfo keys[KEYRING_MAX_KEYS];
    size_t count;
    if (!stream_check_name(stream, "the key's id", id, true, error) ||
        !keys_list(db, keys, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (strcmp(keys[i].id.text, id) == 0)
            return keys[i].state == KEY_RETIRED || keys[i].state == KEY_PREPARED ||
                   stream_refuse(stream, CONFLICT, error, "the key %s still encrypts the database",
                                 id);
    return stream_refuse(stream, NOT_FOUND, error, "the key file has no key %s", id);
}

static bool drop(Stream *stream, Db *db, Error *error)
{
    return check_droppable(stream, db, error) &&
           keyring_remove(db->keyring, stream->request->key_drop->name, error) &&
           stream_reply(stream, REPLY(DONE, .done = EMPTY), error);
}

/* The file cannot be rolled back, so it changes only after a commit has made both the audit row
 * and the key's retirement durable. */
bool serve_key_drop(Stream *stream, Db *db, Error *error)
{
    const AuditEntry entry = {.action = "key_drop", .detail = stream->request->key_drop->name};
    return check_droppable(stream, db, error) && stream_audit(stream, db, entry, error) &&
           stream_continue(stream, LANE_WRITE, drop);
}
