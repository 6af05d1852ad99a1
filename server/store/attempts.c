#include "server/store/attempts.h"

#include "common/base/memory.h"
#include "server/store/audit.h"
#include "server/store/secrets.h"

#define CLEAR_LOCK "UPDATE speakers SET failures = 0, locks = 0, locked_until_ms = 0"

enum {
    KEPT_ENROLLMENTS = 8,
    KEPT_CALLS = 24,
    MAX_DOUBLINGS = 24 /* of at most a year in milliseconds, which then still fits */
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
                   " locking_attempt = $3 WHERE id = $1",
                   ARGS(TEXT(speaker->id), INT(speaker->locked_until_ms), INT(attempt)), error) &&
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
                       speaker_realm(speaker->id) == REALM_REAL;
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

/* Daemons' clocks may differ a little, so the window reaches as far ahead as behind. */
bool answer_find(Db *db, AnswerKey key, int64_t window_ms, Answer *answer, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql,
                   "SELECT trail, kind FROM answers WHERE speaker = $1 AND credential = $2"
                   " AND reference = $3 AND abs(time_ms - $4) < $5",
                   ARGS(TEXT(key.speaker), INT(key.credential), TEXT(key.reference),
                        INT(db->now_ms), INT(window_ms)),
                   &rows, error))
        return false;
    *answer = rows.count ? (Answer){rows.row[0][0].blob, (AnswerKind)rows.row[0][1].integer}
                         : (Answer){0};
    return true;
}

bool answer_record(Db *db, AnswerKey key, Answer answer, Error *error)
{
    return sql_run(&db->sql,
                   "INSERT INTO answers VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (speaker,"
                   " credential, reference) DO UPDATE SET time_ms = $4, kind = $5, trail = $6",
                   ARGS(TEXT(key.speaker), INT(key.credential), TEXT(key.reference),
                        INT(db->now_ms), INT(answer.kind), BLOB(answer.trail)),
                   error);
}

bool answers_forget(Db *db, const char *id, Error *error)
{
    return sql_run(&db->sql, "DELETE FROM answers WHERE speaker = $1", ARGS(TEXT(id)), error);
}

bool answers_expire(Db *db, int64_t window_ms, Error *error)
{
    return sql_run(&db->sql, "DELETE FROM answers WHERE abs(time_ms - $1) >= $2",
                   ARGS(INT(db->now_ms), INT(window_ms)), error);
}

bool fingerprint_store(Db *db, const SpeakerRecord *speaker, bool enrollment, Span fingerprint,
                       Error *error)
{
    const SecretName name = {speaker->id,
                             enrollment ? SECRET_ENROLLMENT_FINGERPRINT : SECRET_CALL_FINGERPRINT,
                             speaker->last_fingerprint + 1, ""};
    return secret_put(db, name, fingerprint, error) &&
           secrets_keep_latest(db, speaker->id, name.kind,
                               enrollment ? KEPT_ENROLLMENTS : KEPT_CALLS, error) &&
           sql_run(&db->sql, "UPDATE speakers SET last_fingerprint = $2 WHERE id = $1",
                   ARGS(TEXT(speaker->id), INT(name.slot)), error);
}

bool fingerprints_read(Db *db, const char *id, int64_t after, Span **fingerprints, size_t *count,
                       Error *error)
{
    return secrets_get_after(db, id, SECRET_ENROLLMENT_FINGERPRINT, SECRET_CALL_FINGERPRINT, after,
                             fingerprints, count, error);
}
