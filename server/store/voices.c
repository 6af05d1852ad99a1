#include "server/store/voices.h"

#include <assert.h>

#include "server/store/secrets.h"

#define SELECT_VOICES                                                                              \
    "SELECT name, model, speech_seconds, detail, added_ms, revision, list FROM voices"
#define IN_TENANT " WHERE list = $1 AND name > $2 AND name <= $3"
#define TENANT_ARGS(list, tenant)                                                                  \
    ARGS(INT(list), TEXT(tenant_range(tenant).above), TEXT(tenant_range(tenant).up_to))

enum {
    COPIES = 2,
    BATCH = 32
};

static const struct {
    SecretKind kind;
    const char *set_version;
} LISTS[LIST_COUNT] = {
    [LIST_WATCHLIST] = {SECRET_WATCHLIST_VOICEPRINT,
                        "UPDATE deployment SET watchlist_version = $1"},
    [LIST_STAFF] = {SECRET_STAFF_VOICEPRINT, "UPDATE deployment SET staff_version = $1"},
    [LIST_FLAGGED] = {SECRET_FLAGGED_VOICEPRINT, "UPDATE deployment SET flagged_version = $1"},
    [LIST_FAILED] = {SECRET_FAILED_VOICEPRINT, "UPDATE deployment SET failed_version = $1"},
};

static SecretName copy_name(VoiceList list, const VoiceRecord *voice, int copy)
{
    return (SecretName){voice->name, LISTS[list].kind, copy ? -voice->revision : voice->revision,
                        voice->model};
}

/* Versions are random, so that one of a transaction that rolled back never comes again. */
static bool change_version(Db *db, VoiceList list, Error *error)
{
    assert(!db->shared_scope);
    int64_t version;
    return crypto_unique(&version, error) &&
           sql_run(&db->sql, LISTS[list].set_version, ARGS(INT(version)), error);
}

static void read_voice(const SqlValue *row, void *voice)
{
    *(VoiceRecord *)voice = (VoiceRecord){row[0].text, row[1].text,    row[2].real,
                                          row[3].text, row[4].integer, row[5].integer};
}

bool voices_read(Db *db, VoiceList list, TenantId tenant, VoiceRecord **voices, size_t *count,
                 Error *error)
{
    *voices = sql_select(&db->sql, SELECT_VOICES IN_TENANT " ORDER BY name",
                         TENANT_ARGS(list, tenant), read_voice, sizeof **voices, count, error);
    return *voices != NULL;
}

bool voices_count(Db *db, VoiceList list, TenantId tenant, int64_t *count, Error *error)
{
    return sql_integer(&db->sql, "SELECT count(*) FROM voices" IN_TENANT, TENANT_ARGS(list, tenant),
                       count, error);
}

bool voice_find(Db *db, VoiceList list, const char *name, VoiceRecord *voice, Error *error)
{
    size_t count;
    const VoiceRecord *found =
        sql_select(&db->sql, SELECT_VOICES " WHERE list = $1 AND name = $2",
                   ARGS(INT(list), TEXT(name)), read_voice, sizeof *found, &count, error);
    *voice = found && count ? *found : (VoiceRecord){0};
    return found != NULL;
}

/* `plain->bytes` is NULL if the copy is missing or damaged. */
static bool read_copy(Db *db, SecretName name, Span *plain, Error *error)
{
    db->met_damage = false;
    const bool read = secret_get(db, name, plain, error) || db->met_damage;
    db->met_damage = false;
    return read;
}

bool voice_voiceprint(Db *db, VoiceList list, const VoiceRecord *voice, Span *voiceprint,
                      Error *error)
{
    for (int copy = 0; copy < COPIES; copy++) {
        if (!read_copy(db, copy_name(list, voice, copy), voiceprint, error))
            return false;
        if (voiceprint->bytes)
            return true;
    }
    VoiceRecord now;
    return voice_find(db, list, voice->name, &now, error) &&
           (now.revision != voice->revision ||
            secret_fail_damaged(db, copy_name(list, voice, 0), error));
}

static bool put_copies(Db *db, VoiceList list, const VoiceRecord *voice, Span voiceprint,
                       Error *error)
{
    for (int copy = 0; copy < COPIES; copy++)
        if (!secret_put(db, copy_name(list, voice, copy), voiceprint, error))
            return false;
    return true;
}

bool voice_insert(Db *db, VoiceList list, VoiceRecord voice, Span voiceprint, Error *error)
{
    return crypto_unique(&voice.revision, error) &&
           sql_run(&db->sql,
                   "INSERT INTO voices VALUES ($1, $2, $3, $4, $5, $6, (SELECT age_ms FROM "
                   "deployment), $7)",
                   ARGS(INT(list), TEXT(voice.name), INT(voice.revision), TEXT(voice.model),
                        REAL(voice.speech_seconds), INT(db->now_ms),
                        TEXT(voice.detail ? voice.detail : "")),
                   error) &&
           put_copies(db, list, &voice, voiceprint, error) && change_version(db, list, error);
}

bool voice_delete(Db *db, VoiceList list, const char *name, Error *error)
{
    return sql_run(&db->sql, "DELETE FROM voices WHERE list = $1 AND name = $2",
                   ARGS(INT(list), TEXT(name)), error) &&
           secrets_erase(db, name, LISTS[list].kind, LISTS[list].kind, error) &&
           change_version(db, list, error);
}

bool voices_expire(Db *db, VoiceList list, int64_t retention_ms, int64_t most, bool *more,
                   Error *error)
{
    Rows names;
    if (!sql_query(&db->sql,
                   "SELECT name FROM (SELECT name, added_ms, added_age_ms,"
                   " row_number() OVER (ORDER BY added_ms DESC) AS place FROM voices WHERE list = "
                   "$3) AS numbered"
                   " WHERE place > $4 OR " EXPIRED("added_ms", "added_age_ms") " LIMIT $5",
                   ARGS(INT(db->now_ms), INT(retention_ms), INT(list), INT(most), INT(BATCH)),
                   &names, error))
        return false;
    *more = names.count == BATCH;
    for (size_t i = 0; i < names.count; i++)
        if (!voice_delete(db, list, names.row[i][0].text, error))
            return false;
    return true;
}

static bool repair(Db *db, VoiceList list, const VoiceRecord *voice, Error *error)
{
    Span first, second;
    if (!read_copy(db, copy_name(list, voice, 0), &first, error) ||
        !read_copy(db, copy_name(list, voice, 1), &second, error))
        return false;
    if (!first.bytes == !second.bytes)
        return true;
    return secrets_delete(db, voice->name, LISTS[list].kind, LISTS[list].kind, error) &&
           put_copies(db, list, voice, first.bytes ? first : second, error);
}

bool voices_repair(Db *db, VoiceCursor *cursor, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql,
                   SELECT_VOICES
                   " WHERE (list, name) > ($1, $2) AND list < $3 ORDER BY list, name LIMIT $4",
                   ARGS(INT(cursor->list), TEXT(cursor->name.text), INT(LIST_COUNT), INT(BATCH)),
                   &rows, error))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        VoiceRecord voice;
        read_voice(rows.row[i], &voice);
        if (!repair(db, (VoiceList)rows.row[i][6].integer, &voice, error))
            return false;
        *cursor = (VoiceCursor){rows.row[i][6].integer,
                                speaker_id(speaker_tenant(voice.name), speaker_name(voice.name))};
    }
    if (rows.count < BATCH)
        *cursor = (VoiceCursor){0};
    return true;
}
