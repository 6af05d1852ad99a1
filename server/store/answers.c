#include "server/store/answers.h"

#include <stdlib.h>

#define KEY_ARGS(key) TEXT((key).speaker), INT((key).credential), TEXT((key).reference)

static const char FIND[] = "SELECT time_ms, trail, kind, terms, fingerprint FROM answers"
                           " WHERE speaker = $1 AND credential = $2 AND reference = $3";

void answer_find_ahead(Db *db, AnswerKey key)
{
    sql_read_ahead(&db->sql, FIND, ARGS(KEY_ARGS(key)));
}

/* Daemons' clocks may differ a little, so the window reaches as far ahead as behind. */
bool answer_find(Db *db, AnswerKey key, int64_t window_ms, Answer *answer, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql, FIND, ARGS(KEY_ARGS(key)), &rows, error))
        return false;
    const SqlValue *row = rows.count ? rows.row[0] : NULL;
    *answer = row && llabs(row[0].integer - db->now_ms) < window_ms
                  ? (Answer){row[1].blob, (AnswerKind)row[2].integer, row[3].text, row[4].integer}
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
        ARGS(KEY_ARGS(key), INT(db->now_ms), INT(answer.kind), BLOB(answer.audio_hashes),
             TEXT(answer.terms), INT(answer.fingerprint)),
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
