#include "server/store/audit.h"

#include "server/store/deployment.h"

#define ROW_EXPIRED EXPIRED("time_ms", "age_ms")

enum {
    EXPIRY_BATCH = 200
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool audit_write(Db *db, const AuditEntry *entry, Error *error)
{
    const SqlType type = entry->scored ? SQL_REAL : SQL_NULL;
    return sql_run(
        &db->sql,
        "INSERT INTO audit (time_ms, age_ms, credential, action, reference, speaker, decision,"
        " reason, score, threshold, log_likelihood_ratio, false_accept_rate, speech_seconds, model,"
        " detail, event, call_number) VALUES ($1, (SELECT age_ms FROM deployment), $2, $3, $4, $5, "
        "$6, $7, $8, "
        "$9, $10,"
        " $11, $12, $13, $14, $15, $16)",
        ARGS(INT(db->now_ms), TEXT(or_empty(entry->credential)), TEXT(entry->action),
             TEXT(or_empty(entry->reference)), TEXT(or_empty(entry->speaker)),
             TEXT(or_empty(entry->decision)), TEXT(or_empty(entry->reason)),
             {type, .real = entry->score.score}, {type, .real = entry->score.threshold},
             {type, .real = entry->score.log_likelihood_ratio},
             {type, .real = entry->score.false_accept_rate}, REAL(entry->speech_seconds),
             TEXT(or_empty(entry->model)), TEXT(or_empty(entry->detail)),
             {entry->event.size ? SQL_BLOB : SQL_NULL, .blob = entry->event},
             INT(entry->call_number)),
        error);
}

static void read_entry(const SqlValue *row, void *entry)
{
    *(AuditEntry *)entry = (AuditEntry){
        .sequence = row[0].integer,
        .time_ms = row[1].integer,
        .credential = row[2].text,
        .action = row[3].text,
        .reference = row[4].text,
        .speaker = row[5].text,
        .decision = row[6].text,
        .reason = row[7].text,
        .scored = row[8].type != SQL_NULL,
        .score = {row[8].real, row[9].real, row[10].real, row[11].real},
        .speech_seconds = row[12].real,
        .model = row[13].text,
        .detail = row[14].text,
    };
}

/* Daemons commit rows out of the order of their numbers. Once the transactions now under way are
 * over, though, no row below the present highest can still appear. */
static bool find_settled(Sql *sql, int64_t *sequence, Error *error)
{
    return sql_integer(sql, "SELECT max(sequence) FROM audit", NO_ARGS, sequence, error) &&
           sql_end(sql, sql_begin(sql, (SqlLocks){0}, error), error);
}

/* An unused filter becomes a constant comparison, so that a used one can use its index. */
bool audit_read(Db *db, const AuditFilter *filter, AuditEntry **entries, size_t *count,
                Error *error)
{
    int64_t last = filter->newest_first && filter->beyond ? filter->beyond - 1 : INT64_MAX;
    if (!filter->newest_first && db->sql.dialect->shared && !db->sql.in_transaction &&
        !find_settled(&db->sql, &last, error))
        return false;
    char statement[640];
    snprintf(statement, sizeof statement,
             "SELECT sequence, time_ms, credential, action, reference, speaker, decision, reason,"
             " score, threshold, log_likelihood_ratio, false_accept_rate, speech_seconds, model,"
             " detail FROM audit WHERE $1 = %s AND $2 = %s AND ($3 = '' OR action = $3)"
             " AND time_ms >= $4 AND time_ms < $5 AND sequence > $6 AND sequence <= $7"
             " ORDER BY sequence %s LIMIT $8",
             *filter->speaker ? "speaker" : "''", *filter->reference ? "reference" : "''",
             filter->newest_first ? "DESC" : "ASC");
    *entries = sql_select(
        &db->sql, statement,
        ARGS(TEXT(filter->speaker), TEXT(filter->reference), TEXT(filter->action),
             INT(filter->since_ms), INT(filter->until_ms ? filter->until_ms : INT64_MAX),
             INT(filter->newest_first ? 0 : filter->beyond), INT(last), INT(filter->limit)),
        read_entry, sizeof **entries, count, error);
    return *entries != NULL;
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
    return true;
}
