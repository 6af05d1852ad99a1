#include "server/store/attempts.h"

#include "common/base/memory.h"
#include "server/store/answers.h"
#include "server/store/audit.h"
#include "server/store/deployment.h"

#define CLEAR_LOCK "UPDATE speakers SET failures = 0, locks = 0, locked_until_ms = 0"

enum {
    KEPT_ENROLLMENTS = 16, /* besides the first */
    KEPT_CALLS = 24,
    MAX_DOUBLINGS = 24 /* so that a lock of a year, doubled, fits in 64 bits */
};

static bool lock(Db *db, SpeakerRecord *speaker, const LockoutPolicy *policy, int64_t attempt,
                 Error *error)
{
    const int64_t length_ms =
        MIN(policy->first_ms << MIN(speaker->locks, MAX_DOUBLINGS), policy->longest_ms);
    speaker->locked_until_ms = db->now_ms + length_ms;
    speaker->locking_attempt = attempt;
    char detail[64];
    snprintf(detail, sizeof detail, "for %g s", (double)length_ms / 1000);
    return sql_run(&db->sql,
                   "UPDATE speakers SET locks = locks + 1, locked_until_ms = $2,"
                   " locking_attempt = $3, lock_ends_age_ms = (SELECT age_ms FROM deployment) + $4"
                   " WHERE id = $1",
                   ARGS(TEXT(speaker->id), INT(speaker->locked_until_ms), INT(attempt),
                        INT(length_ms + AGE_LAG_MS)),
                   error) &&
           answers_forget(db, speaker->id, error) &&
           audit_write(db,
                       &(AuditEntry){.action = "lock", .speaker = speaker->id, .detail = detail},
                       error);
}

bool attempt_count(Db *db, SpeakerRecord *speaker, const LockoutPolicy *policy, int64_t attempt,
                   Error *error)
{
    speaker->failures++;
    if (!sql_run(&db->sql, "UPDATE speakers SET failures = $2 WHERE id = $1",
                 ARGS(TEXT(speaker->id), INT(speaker->failures)), error))
        return false;
    const bool locks = policy->attempts && speaker->failures % policy->attempts == 0 &&
                       speaker_tenant(speaker->id) != TENANT_BENCH;
    return !locks || lock(db, speaker, policy, attempt, error);
}

bool attempt_accept(Db *db, const char *id, Error *error)
{
    return sql_run(&db->sql,
                   CLEAR_LOCK
                   ", used_ms = $2, used_age_ms = (SELECT age_ms FROM deployment) WHERE id = $1",
                   ARGS(TEXT(id), INT(db->now_ms)), error);
}

bool attempts_unlock(Db *db, const char *id, Error *error)
{
    return sql_run(&db->sql, CLEAR_LOCK " WHERE id = $1", ARGS(TEXT(id)), error);
}

bool attempt_refund(Db *db, const char *id, int64_t attempt, Error *error)
{
    return sql_run(&db->sql,
                   "UPDATE speakers SET failures = failures - 1 WHERE id = $1 AND failures > 0",
                   ARGS(TEXT(id)), error) &&
           sql_run(&db->sql,
                   "UPDATE speakers SET locks = locks - 1, locked_until_ms = 0"
                   " WHERE id = $1 AND locking_attempt = $2 AND locks > 0",
                   ARGS(TEXT(id), INT(attempt)), error);
}

bool fingerprint_store(Db *db, const SpeakerRecord *speaker, bool enrollment, Span fingerprint,
                       Error *error)
{
    const SecretName name = {speaker->id,
                             enrollment ? SECRET_ENROLLMENT_FINGERPRINT : SECRET_CALL_FINGERPRINT,
                             speaker->last_fingerprint + 1, ""};
    return secret_put(db, name, fingerprint, error) &&
           secrets_keep_latest(db, speaker->id, name.kind,
                               enrollment ? KEPT_ENROLLMENTS : KEPT_CALLS, enrollment, error) &&
           sql_run(&db->sql, "UPDATE speakers SET last_fingerprint = $2 WHERE id = $1",
                   ARGS(TEXT(speaker->id), INT(name.slot)), error);
}

void fingerprints_read_ahead(Db *db, const char *id)
{
    secrets_get_after_ahead(db, id, SECRET_ENROLLMENT_FINGERPRINT, SECRET_CALL_FINGERPRINT, 0);
}

bool fingerprints_read(Db *db, const char *id, int64_t after, Secret **fingerprints, size_t *count,
                       Error *error)
{
    return secrets_get_after(db, id, SECRET_ENROLLMENT_FINGERPRINT, SECRET_CALL_FINGERPRINT, after,
                             fingerprints, count, error);
}

bool enrollment_fingerprints_read(Db *db, const char *id, Secret **fingerprints, size_t *count,
                                  Error *error)
{
    return secrets_get_after(db, id, SECRET_ENROLLMENT_FINGERPRINT, SECRET_ENROLLMENT_FINGERPRINT,
                             0, fingerprints, count, error);
}

bool speakers_beside(Db *db, const char *id, size_t count, Rows *ids, Error *error)
{
    const TenantRange range = tenant_range(speaker_tenant(id));
    return sql_query(&db->sql,
                     "SELECT id FROM (SELECT id FROM speakers WHERE id > $1 AND id <= $3"
                     " ORDER BY id LIMIT $4) AS later UNION ALL"
                     " SELECT id FROM (SELECT id FROM speakers WHERE id < $1 AND id > $2"
                     " ORDER BY id DESC LIMIT $4) AS earlier",
                     ARGS(TEXT(id), TEXT(range.above), TEXT(range.up_to), INT(count)), ids, error);
}
