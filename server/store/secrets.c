#include "server/store/secrets.h"

#include <string.h>

#include "common/base/memory.h"
#include "server/store/audit.h"
#include "server/store/deployment.h"

enum {
    CONTEXT_BYTES = 512
};

typedef struct {
    const char *noun;
    bool of_speaker; /* its owner is a speaker's id, which error messages must not hold */
} Kind;

static const Kind KINDS[] = {
    {"record of an unknown kind", true},
    [SECRET_VOICEPRINT] = {"voiceprint", true},
    [SECRET_ENROLLMENT_FINGERPRINT] = {"enrollment fingerprint", true},
    [SECRET_CALL_FINGERPRINT] = {"call fingerprint", true},
    [SECRET_WATCHLIST_VOICEPRINT] = {"watchlist entry", false},
    [SECRET_STAFF_VOICEPRINT] = {"staff voice", false},
    [SECRET_FLAGGED_VOICEPRINT] = {"flagged voice", false},
    [SECRET_FAILED_VOICEPRINT] = {"failed call's voice", false},
    [SECRET_INDEX_ENTRY] = {"index entry", true},
};

#define RESEALING(table)                                                                           \
    {                                                                                              \
        "SELECT owner, kind, slot, model, sealed FROM " table " WHERE key_id = $1 LIMIT $2",       \
            "UPDATE " table " SET model = $4, key_id = $5, sealed = $6"                            \
            " WHERE owner = $1 AND kind = $2 AND slot = $3"                                        \
    }

static const struct {
    const char *select, *update;
} SEALED_TABLES[] = {RESEALING("secrets"), RESEALING("index_entries")};

static Kind kind_of(int kind)
{
    return KINDS[(size_t)kind < COUNT_OF(KINDS) ? kind : 0];
}

bool secret_fail_damaged(Db *db, SecretName name, Error *error)
{
    const Kind kind = kind_of((int)name.kind);
    damage_note(db->damage, (DamagedRecord){name.owner, (int)name.kind});
    db->met_damage = true;
    if (kind.of_speaker)
        return error_set(
            error, "this speaker's stored %s is damaged: delete the speaker, and enroll them again",
            kind.noun);
    return error_set(error, "the stored %s \"%s\" is damaged: remove it, or add it again",
                     kind.noun, speaker_name(name.owner));
}

bool secret_audit_damaged(Db *db, DamagedRecord record, Error *error)
{
    const Kind kind = kind_of(record.kind);
    const SpeakerId nobody = speaker_id(speaker_tenant(record.owner), "");
    const AuditEntry entry = {.action = "damaged_record",
                              .speaker = kind.of_speaker ? record.owner : nobody.text,
                              .reason = kind.noun,
                              .detail = kind.of_speaker ? NULL : speaker_name(record.owner)};
    return audit_write(db, &entry, error);
}

/* Ids hold no line ends, so no two names give the same context. */
static Span associated_data(SecretName name, char context[CONTEXT_BYTES])
{
    snprintf(context, CONTEXT_BYTES, "timbre secret 1\n%d\n%lld\n%s\n%s", (int)name.kind,
             (long long)name.slot, name.model, name.owner);
    return (Span){(const uint8_t *)context, strlen(context)};
}

bool secret_seal(Db *db, SecretName name, const char *key_id, Span plain, Span *sealed,
                 Error *error)
{
    const size_t size = plain.size + CRYPTO_OVERHEAD_BYTES;
    uint8_t *bytes = arena_take(&db->sql.arena, size, 1, error);
    uint8_t key[CRYPTO_KEY_BYTES];
    char context[CONTEXT_BYTES];
    const bool made = bytes && keyring_find(db->keyring, key_id, key, error) &&
                      crypto_seal(key, associated_data(name, context), plain, bytes, error);
    explicit_bzero(key, sizeof key);
    *sealed = (Span){bytes, size};
    return made;
}

static bool put_sealed(Db *db, const char *statement, SecretName name, const char *key_id,
                       Span sealed, Error *error)
{
    return sql_run(&db->sql, statement,
                   ARGS(TEXT(name.owner), INT(name.kind), INT(name.slot), TEXT(name.model),
                        TEXT(key_id), BLOB(sealed)),
                   error);
}

bool secret_unseal(Db *db, SecretName name, const char *key_id, Span sealed, Span *plain,
                   Error *error)
{
    uint8_t *bytes = arena_take(&db->sql.arena, sealed.size, 1, error);
    uint8_t key[CRYPTO_KEY_BYTES];
    char context[CONTEXT_BYTES];
    const bool opened = bytes && keyring_find(db->keyring, key_id, key, error) &&
                        (crypto_unseal(key, associated_data(name, context), sealed, bytes) ||
                         secret_fail_damaged(db, name, error));
    explicit_bzero(key, sizeof key);
    if (opened)
        *plain = (Span){bytes, sealed.size - CRYPTO_OVERHEAD_BYTES};
    return opened;
}

bool secret_put(Db *db, SecretName name, Span plain, Error *error)
{
    Deployment deployment;
    Span sealed;
    return deployment_read(db, &deployment, error) &&
           secret_seal(db, name, deployment.active_key, plain, &sealed, error) &&
           put_sealed(db, "INSERT INTO secrets VALUES ($1, $2, $3, $4, $5, $6)", name,
                      deployment.active_key, sealed, error);
}

static const char GET_ONE[] =
    "SELECT key_id, sealed FROM secrets WHERE owner = $1 AND kind = $2 AND slot = $3";

void secret_get_ahead(Db *db, SecretName name)
{
    sql_read_ahead(&db->sql, GET_ONE, ARGS(TEXT(name.owner), INT(name.kind), INT(name.slot)));
}

bool secret_get(Db *db, SecretName name, Span *plain, Error *error)
{
    *plain = (Span){0};
    Rows rows;
    if (!sql_query(&db->sql, GET_ONE, ARGS(TEXT(name.owner), INT(name.kind), INT(name.slot)), &rows,
                   error))
        return false;
    return !rows.count ||
           secret_unseal(db, name, rows.row[0][0].text, rows.row[0][1].blob, plain, error);
}

static const char GET_AFTER[] = "SELECT kind, slot, key_id, sealed FROM secrets"
                                " WHERE owner = $1 AND kind BETWEEN $2 AND $3 AND slot > $4";

void secrets_get_after_ahead(Db *db, const char *owner, SecretKind first, SecretKind last,
                             int64_t slot)
{
    sql_read_ahead(&db->sql, GET_AFTER, ARGS(TEXT(owner), INT(first), INT(last), INT(slot)));
}

bool secrets_get_after(Db *db, const char *owner, SecretKind first, SecretKind last, int64_t slot,
                       Secret **secrets, size_t *count, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql, GET_AFTER, ARGS(TEXT(owner), INT(first), INT(last), INT(slot)), &rows,
                   error))
        return false;
    *count = rows.count;
    *secrets = arena_take(&db->sql.arena, rows.count, sizeof **secrets, error);
    for (size_t i = 0; *secrets && i < rows.count; i++) {
        const SqlValue *row = rows.row[i];
        const SecretName name = {owner, (SecretKind)row[0].integer, row[1].integer, ""};
        (*secrets)[i].slot = name.slot;
        if (!secret_unseal(db, name, row[2].text, row[3].blob, &(*secrets)[i].plain, error))
            return false;
    }
    return *secrets != NULL;
}

bool secret_delete(Db *db, SecretName name, Error *error)
{
    return sql_run(&db->sql, "DELETE FROM secrets WHERE owner = $1 AND kind = $2 AND slot = $3",
                   ARGS(TEXT(name.owner), INT(name.kind), INT(name.slot)), error);
}

bool secrets_delete(Db *db, const char *owner, SecretKind first, SecretKind last, Error *error)
{
    return sql_run(&db->sql, "DELETE FROM secrets WHERE owner = $1 AND kind BETWEEN $2 AND $3",
                   ARGS(TEXT(owner), INT(first), INT(last)), error);
}

bool secrets_erase(Db *db, const char *owner, SecretKind first, SecretKind last, Error *error)
{
    db->sql.must_scrub = true;
    return secrets_delete(db, owner, first, last, error);
}

bool secrets_keep_latest(Db *db, const char *owner, SecretKind kind, size_t count, bool and_first,
                         Error *error)
{
    return sql_run(
        &db->sql,
        "DELETE FROM secrets WHERE owner = $1 AND kind = $2 AND slot <= (SELECT slot"
        " FROM secrets WHERE owner = $1 AND kind = $2 ORDER BY slot DESC LIMIT 1 OFFSET $3)"
        " AND slot >= $4 + (SELECT min(slot) FROM secrets WHERE owner = $1 AND kind = $2)",
        ARGS(TEXT(owner), INT(kind), INT(count), INT(and_first)), error);
}

/* A damaged record must not block a rotation. It is relabelled with the new key, and stays
 * unreadable until it is deleted. */
static bool reseal(Db *db, const char *update, const SqlValue *row, const char *from,
                   const char *to, Error *error)
{
    const SecretName name = {row[0].text, (SecretKind)row[1].integer, row[2].integer, row[3].text};
    Span plain, sealed = row[4].blob;
    db->met_damage = false;
    return (secret_unseal(db, name, from, sealed, &plain, error)
                ? secret_seal(db, name, to, plain, &sealed, error)
                : db->met_damage) &&
           put_sealed(db, update, name, to, sealed, error);
}

bool secrets_reseal(Db *db, const char *key_id, size_t limit, size_t *count, Error *error)
{
    Deployment deployment;
    bool moved = deployment_read(db, &deployment, error);
    *count = 0;
    for (size_t t = 0; moved && t < COUNT_OF(SEALED_TABLES) && *count < limit; t++) {
        Rows rows = {0};
        moved = sql_query(&db->sql, SEALED_TABLES[t].select,
                          ARGS(TEXT(key_id), INT(limit - *count)), &rows, error);
        for (size_t i = 0; moved && i < rows.count; i++)
            moved = reseal(db, SEALED_TABLES[t].update, rows.row[i], key_id, deployment.active_key,
                           error);
        *count += rows.count;
    }
    return moved;
}
