#include "server/store/audit.h"

#include <string.h>

#include "common/base/memory.h"
#include "server/store/deployment.h"
#include "server/store/tallies.h"

#define ROW_EXPIRED EXPIRED("time_ms", "age_ms")

enum {
    EXPIRY_BATCH = 200
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* A finding has one row, though the decisions that follow from it may repeat its reason. */
static const char *finding_of(const AuditEntry *entry)
{
    static const struct {
        const char *action, *decision, *reason, *finding;
    } FINDINGS[] = {
        {"watchlist_hit", "", NULL, "watchlist"},
        {"listen", "", "watchlist", "watchlist"},
        {"verify", "reject", "replay", "replay"},
        {"listen", "", "replay", "replay"},
        {"listen", "", "speaker_change", "speaker_change"},
        {"same_voice", "", NULL, "same_voice"},
        {"flag", "", NULL, "many_ids"},
    };
    for (size_t i = 0; i < COUNT_OF(FINDINGS); i++)
        if (strcmp(entry->action, FINDINGS[i].action) == 0 &&
            strcmp(or_empty(entry->decision), FINDINGS[i].decision) == 0 &&
            (!FINDINGS[i].reason || strcmp(or_empty(entry->reason), FINDINGS[i].reason) == 0))
            return FINDINGS[i].finding;
    return "";
}

bool audit_write(Db *db, const AuditEntry *entry, Error *error)
{
    static const char INSERT[] =
        "INSERT INTO audit (age_ms, time_ms, credential, action, reference, speaker, decision,"
        " reason, score, threshold, log_likelihood_ratio, false_accept_rate, speech_seconds, model,"
        " detail, event, call_number, tenant, audio_seconds, message, finding, passing_rate,"
        " impostor_trials, impostor_accepts) VALUES ((SELECT age_ms FROM deployment), $1, $2, $3,"
        " $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22,"
        " $23)";
    const SqlType type = entry->scored ? SQL_REAL : SQL_NULL;
    return sql_run(&db->sql, INSERT,
                   ARGS(INT(db->now_ms), TEXT(or_empty(entry->credential)), TEXT(entry->action),
                        TEXT(or_empty(entry->reference)), TEXT(or_empty(entry->speaker)),
                        TEXT(or_empty(entry->decision)), TEXT(or_empty(entry->reason)),
                        {type, .real = entry->score.score}, {type, .real = entry->score.threshold},
                        {type, .real = entry->score.log_likelihood_ratio},
                        {type, .real = entry->score.false_accept_rate}, REAL(entry->speech_seconds),
                        TEXT(or_empty(entry->model)), TEXT(or_empty(entry->detail)),
                        {entry->event.size ? SQL_BLOB : SQL_NULL, .blob = entry->event},
                        INT(entry->call_number), INT(speaker_tenant(or_empty(entry->speaker))),
                        REAL(entry->audio_seconds), TEXT(or_empty(entry->message)),
                        TEXT(finding_of(entry)),
                        REAL(entry->passing_rate > 0 ? entry->passing_rate : 1),
                        INT(entry->impostor_trials), INT(entry->impostor_accepts)),
                   error);
}

/* Ages rise with the sequence, and dates need not. So the batch passes over rows that only their
 * date keeps, and ends among those that are young by age. The newest row always stays, so that
 * sequence numbers never start again. */
bool audit_expire_some(Db *db, int64_t retention_ms, bool *more, Error *error)
{
    Rows deleted;
    if (!sql_query(
            &db->sql,
            "DELETE FROM audit WHERE sequence IN (SELECT sequence FROM audit WHERE " ROW_EXPIRED
            " OR NOT " OLDER_THAN_RETENTION(
                "age_ms") " ORDER BY sequence LIMIT $3) AND " ROW_EXPIRED
                          " AND sequence < (SELECT max(sequence) FROM audit) RETURNING 1",
            ARGS(INT(db->now_ms), INT(retention_ms), INT(EXPIRY_BATCH)), &deleted, error))
        return false;
    *more = deleted.count > 0;
    return *more || tallies_expire(db, error);
}
