#include "server/store/speakers.h"

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "server/store/answers.h"
#include "server/store/deployment.h"
#include "server/store/index_entries.h"
#include "server/store/secrets.h"
#include "server/store/voice_links.h"

#define SELECT_SPEAKERS                                                                            \
    "SELECT id, revision, model, speech_seconds, recordings, consent, enrolled_ms, updated_ms,"    \
    " used_ms, last_fingerprint, failures, locks, locked_until_ms, locking_attempt,"               \
    " lock_ends_age_ms - (SELECT age_ms FROM deployment),"                                         \
    " coalesce((SELECT min(name) FROM voice_links WHERE id = speakers.id AND list = 0), ''),"      \
    " sex FROM speakers"
_Static_assert(LIST_WATCHLIST == 0, "as in SELECT_SPEAKERS");
#define UNUSED EXPIRED("used_ms", "used_age_ms")

/* A lock also ends by the deployment's age, in case the calendar was ahead when it was set. */
static SpeakerRecord speaker_from(const Db *db, const SqlValue *row)
{
    const int64_t lock_ends_ms = MIN(row[12].integer, db->now_ms + row[14].integer);
    return (SpeakerRecord){
        .id = row[0].text,
        .revision = row[1].integer,
        .model = row[2].text,
        .speech_seconds = row[3].real,
        .recordings = row[4].integer,
        .consent = row[5].text,
        .enrolled_ms = row[6].integer,
        .updated_ms = row[7].integer,
        .used_ms = row[8].integer,
        .last_fingerprint = row[9].integer,
        .failures = row[10].integer,
        .locks = row[11].integer,
        .locked_until_ms = lock_ends_ms > db->now_ms ? lock_ends_ms : 0,
        .locking_attempt = row[13].integer,
        .listed_as = speaker_name(row[15].text),
        .sex = (Sex)row[16].integer,
    };
}

static const char READ[] = SELECT_SPEAKERS " WHERE id = $1";

void speaker_read_ahead(Db *db, const char *id)
{
    sql_read_ahead(&db->sql, READ, ARGS(TEXT(id)));
}

bool speaker_read(Db *db, const char *id, SpeakerRecord *speaker, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql, READ, ARGS(TEXT(id)), &rows, error))
        return false;
    *speaker = rows.count ? speaker_from(db, rows.row[0])
                          : (SpeakerRecord){.id = id, .model = "", .consent = "", .listed_as = ""};
    return true;
}

bool speakers_list(Db *db, TenantId tenant, const char *after, size_t limit,
                   SpeakerRecord **speakers, size_t *count, Error *error)
{
    const SpeakerId last = speaker_id(tenant, after);
    Rows rows;
    if (!sql_query(&db->sql, SELECT_SPEAKERS " WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3",
                   ARGS(TEXT(*after ? last.text : tenant_range(tenant).above),
                        TEXT(tenant_range(tenant).up_to), INT(limit)),
                   &rows, error))
        return false;
    *count = rows.count;
    *speakers = arena_take(&db->sql.arena, rows.count, sizeof **speakers, error);
    for (size_t i = 0; *speakers && i < rows.count; i++)
        (*speakers)[i] = speaker_from(db, rows.row[i]);
    return *speakers != NULL;
}

static void read_dated(const SqlValue *row, void *record)
{
    *(SpeakerRecord *)record = (SpeakerRecord){.id = row[0].text,
                                               .revision = row[1].integer,
                                               .model = row[2].text,
                                               .enrolled_ms = row[3].integer};
}

SpeakerRecord *speakers_list_newest(Db *db, TenantId tenant, const char *model,
                                    SpeakerCursor *after, int64_t limit, size_t *count,
                                    Error *error)
{
    SpeakerRecord *speakers = sql_select(
        &db->sql,
        "SELECT id, revision, model, enrolled_ms FROM speakers"
        " WHERE tenant = $1 AND model = $2 AND (enrolled_ms, id) < ($3, $4)"
        " ORDER BY enrolled_ms DESC, id DESC LIMIT $5",
        ARGS(INT(tenant), TEXT(model), INT(*after->id.text ? after->enrolled_ms : INT64_MAX),
             TEXT(after->id.text), INT(limit)),
        read_dated, sizeof *speakers, count, error);
    if (speakers && *count) {
        const SpeakerRecord *last = &speakers[*count - 1];
        *after = (SpeakerCursor){last->enrolled_ms, speaker_id(tenant, speaker_name(last->id))};
    }
    return speakers;
}

static const char READ_VERSION[] = "SELECT speakers_version FROM tenants WHERE tenant = $1";

void speakers_version_ahead(Db *db, TenantId tenant)
{
    sql_read_ahead(&db->sql, READ_VERSION, ARGS(INT(tenant)));
}

bool speakers_version(Db *db, TenantId tenant, int64_t *version, Error *error)
{
    return sql_integer(&db->sql, READ_VERSION, ARGS(INT(tenant)), version, error);
}

static bool change_version(Db *db, const char *id, Error *error)
{
    int64_t version;
    return crypto_unique(&version, error) &&
           sql_run(&db->sql, "UPDATE tenants SET speakers_version = $2 WHERE tenant = $1",
                   ARGS(INT(speaker_tenant(id)), INT(version)), error);
}

static void read_sampled(const SqlValue *row, void *record)
{
    *(SpeakerRecord *)record =
        (SpeakerRecord){.id = row[0].text, .revision = row[1].integer, .model = row[2].text};
}

SpeakerRecord *speakers_sample(Db *db, TenantId tenant, const char *model, size_t limit,
                               size_t *count, Error *error)
{
    return sql_select(&db->sql,
                      "SELECT id, revision, model FROM speakers WHERE model = $1 AND tenant = $2"
                      " ORDER BY sample_order, id LIMIT $3",
                      ARGS(TEXT(model), INT(tenant), INT(limit)), read_sampled,
                      sizeof(SpeakerRecord), count, error);
}

bool speakers_count(Db *db, TenantId tenant, const char *model, int64_t most, int64_t *count,
                    Error *error)
{
    return sql_integer(&db->sql,
                       "SELECT count(*) FROM (SELECT 1 FROM speakers"
                       " WHERE tenant = $1 AND model = $2 LIMIT $3) AS counted",
                       ARGS(INT(tenant), TEXT(model), INT(most)), count, error);
}

bool speakers_count_all(Db *db, TenantId tenant, int64_t *count, Error *error)
{
    return sql_integer(&db->sql, "SELECT count(*) FROM speakers WHERE tenant = $1",
                       ARGS(INT(tenant)), count, error);
}

static SecretName voiceprint_name(const SpeakerRecord *speaker)
{
    return (SecretName){speaker->id, SECRET_VOICEPRINT, speaker->revision, speaker->model};
}

void speaker_voiceprint_ahead(Db *db, const SpeakerRecord *speaker)
{
    secret_get_ahead(db, voiceprint_name(speaker));
}

bool speaker_voiceprint(Db *db, const SpeakerRecord *speaker, Span *voiceprint, Error *error)
{
    if (!secret_get(db, voiceprint_name(speaker), voiceprint, error))
        return false;
    if (voiceprint->bytes)
        return true;
    SpeakerRecord now;
    return speaker_read(db, speaker->id, &now, error) &&
           (now.revision != speaker->revision ||
            secret_fail_damaged(db, voiceprint_name(speaker), error));
}

bool speaker_save(Db *db, SpeakerRecord *speaker, Span voiceprint, Error *error)
{
    return crypto_unique(&speaker->revision, error) &&
           sql_run(
               &db->sql,
               "INSERT INTO speakers (id, revision, model, speech_seconds, recordings, consent,"
               " enrolled_ms, updated_ms, used_ms, used_age_ms, last_fingerprint, failures, locks,"
               " locked_until_ms, locking_attempt, tenant, sample_order, sex)"
               " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8,"
               " (SELECT age_ms FROM deployment), 0, 0, 0, 0, 0, $9, $10, $11)"
               " ON CONFLICT (id) DO UPDATE SET"
               " revision = $2, model = $3, speech_seconds = $4, recordings = $5, consent = $6,"
               " enrolled_ms = $7, updated_ms = $8, used_ms = $8,"
               " used_age_ms = excluded.used_age_ms, sex = $11",
               ARGS(TEXT(speaker->id), INT(speaker->revision), TEXT(speaker->model),
                    REAL(speaker->speech_seconds), INT(speaker->recordings), TEXT(speaker->consent),
                    INT(speaker->enrolled_ms), INT(db->now_ms), INT(speaker_tenant(speaker->id)),
                    INT(text_hash(speaker_name(speaker->id))), INT(speaker->sex)),
               error) &&
           answers_forget(db, speaker->id, error) && index_entry_delete(db, speaker->id, error) &&
           secrets_delete(db, speaker->id, SECRET_VOICEPRINT, SECRET_VOICEPRINT, error) &&
           secret_put(db, voiceprint_name(speaker), voiceprint, error) &&
           change_version(db, speaker->id, error);
}

bool speaker_erase(Db *db, const char *id, Error *error)
{
    return secrets_erase(db, id, SECRET_VOICEPRINT, SECRET_CALL_FINGERPRINT, error) &&
           index_entry_delete(db, id, error) && links_erase_speaker(db, id, error) &&
           sql_run(&db->sql, "DELETE FROM speakers WHERE id = $1", ARGS(TEXT(id)), error) &&
           change_version(db, id, error);
}

bool speaker_opted_out(Db *db, const char *id, int64_t *time_ms, Error *error)
{
    return sql_integer(&db->sql, "SELECT time_ms FROM opt_outs WHERE id = $1", ARGS(TEXT(id)),
                       time_ms, error);
}

bool speaker_set_opt_out(Db *db, const char *id, bool opted_out, Error *error)
{
    if (!opted_out)
        return sql_run(&db->sql, "DELETE FROM opt_outs WHERE id = $1", ARGS(TEXT(id)), error);
    return speaker_erase(db, id, error) &&
           sql_run(&db->sql, "INSERT INTO opt_outs VALUES ($1, $2) ON CONFLICT DO NOTHING",
                   ARGS(TEXT(id), INT(db->now_ms)), error);
}

bool speakers_find_expired(Db *db, int64_t retention_ms, const char *from, size_t limit, Rows *ids,
                           Error *error)
{
    return sql_query(&db->sql,
                     "SELECT id FROM speakers WHERE " UNUSED " AND id >= $3 ORDER BY id LIMIT $4",
                     ARGS(INT(db->now_ms), INT(retention_ms), TEXT(from), INT(limit)), ids, error);
}

bool speaker_is_expired(Db *db, int64_t retention_ms, const char *id, bool *expired, Error *error)
{
    int64_t count;
    if (!sql_integer(&db->sql, "SELECT count(*) FROM speakers WHERE " UNUSED " AND id = $3",
                     ARGS(INT(db->now_ms), INT(retention_ms), TEXT(id)), &count, error))
        return false;
    *expired = count > 0;
    return true;
}
