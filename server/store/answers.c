#include "server/store/answers.h"

/* Daemons' clocks may differ a little, so the window reaches as far ahead as behind. */
bool answer_find(Db *db, AnswerKey key, int64_t window_ms, Answer *answer, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql,
                   "SELECT trail, kind, terms, fingerprint FROM answers WHERE speaker = $1 AND "
                   "credential = $2"
                   " AND reference = $3 AND abs(time_ms - $4) < $5",
                   ARGS(TEXT(key.speaker), INT(key.credential), TEXT(key.reference),
                        INT(db->now_ms), INT(window_ms)),
                   &rows, error))
        return false;
    *answer = rows.count ? (Answer){rows.row[0][0].blob, (AnswerKind)rows.row[0][1].integer,
                                    rows.row[0][2].text, rows.row[0][3].integer}
                         : (Answer){0};
    return true;
}

bool answer_record(Db *db, AnswerKey key, Answer answer, Error *error)
{
    return sql_run(
        &db->sql,
        "INSERT INTO answers VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (speaker,"
        " credential, reference) DO UPDATE SET time_ms = $4, kind = $5, trail = $6,"
        " terms = $7, fingerprint = $8",
        ARGS(TEXT(key.speaker), INT(key.credential), TEXT(key.reference), INT(db->now_ms),
             INT(answer.kind), BLOB(answer.audio_hashes), TEXT(answer.terms),
             INT(answer.fingerprint)),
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
