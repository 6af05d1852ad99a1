#include "server/store/holdings.h"

#include "server/store/secrets.h"
#include "server/store/voice_links.h"

static void read_holding(const SqlValue *row, void *holding)
{
    *(Holding *)holding =
        (Holding){row[0].text, speaker_name(row[1].text), row[2].integer, row[3].integer};
}

Holding *holdings_read(Db *db, const char *id, size_t *count, Error *error)
{
    return sql_select(
        &db->sql,
        "SELECT CASE kind WHEN $2 THEN 'voiceprint' WHEN $3 THEN 'enrollment fingerprint'"
        " ELSE 'call fingerprint' END, '', count(*), sum(length(sealed)) FROM secrets"
        " WHERE owner = $1 AND kind BETWEEN $2 AND $4 GROUP BY kind"
        " UNION ALL SELECT 'index entry', '', 1, length(sealed) FROM index_entries WHERE owner = $1"
        " UNION ALL SELECT 'answer kept for a retry', '', count(*), sum(length(trail)) FROM answers"
        " WHERE speaker = $1 GROUP BY speaker"
        " UNION SELECT CASE WHEN list = $5 THEN 'watchlist entry' ELSE 'failed caller' END"
        " || CASE WHEN kind = $6 THEN ' with this voice' ELSE ' who tried this id' END,"
        " name, 1, 0 FROM voice_links WHERE id = $1 ORDER BY 1, 2",
        ARGS(TEXT(id), INT(SECRET_VOICEPRINT), INT(SECRET_ENROLLMENT_FINGERPRINT),
             INT(SECRET_CALL_FINGERPRINT), INT(LIST_WATCHLIST), INT(LINK_ENROLLED)),
        read_holding, sizeof(Holding), count, error);
}
