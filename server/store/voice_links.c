#include "server/store/voice_links.h"

#define OF_VOICE " FROM voice_links WHERE list = $1 AND name = $2 AND kind = $3"
#define LINK_ARGS(links) INT((links).list), TEXT((links).name), INT((links).kind)

bool links_add(Db *db, Links links, const char *id, Error *error)
{
    return sql_run(&db->sql,
                   "INSERT INTO voice_links VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                   ARGS(LINK_ARGS(links), TEXT(id)), error);
}

bool links_copy(Db *db, Links from, Links to, Error *error)
{
    return sql_run(&db->sql,
                   "INSERT INTO voice_links SELECT $4, $5, $6, id" OF_VOICE
                   " ON CONFLICT DO NOTHING",
                   ARGS(LINK_ARGS(from), LINK_ARGS(to)), error);
}

static void read_id(const SqlValue *row, void *id)
{
    *(const char **)id = speaker_name(row[0].text);
}

bool links_read(Db *db, Links links, char ***ids, size_t *count, Error *error)
{
    *ids = sql_select(&db->sql, "SELECT id" OF_VOICE " ORDER BY id", ARGS(LINK_ARGS(links)),
                      read_id, sizeof **ids, count, error);
    return *ids != NULL;
}

bool speaker_unlink(Db *db, const char *id, Error *error)
{
    return sql_run(&db->sql, "DELETE FROM voice_links WHERE id = $1 AND kind = $2",
                   ARGS(TEXT(id), INT(LINK_ENROLLED)), error);
}

bool links_erase_speaker(Db *db, const char *id, Error *error)
{
    Rows kept;
    if (!sql_query(&db->sql,
                   "SELECT DISTINCT list, name FROM voice_links WHERE id = $1 AND list <> $2 AND "
                   "kind <> $3",
                   ARGS(TEXT(id), INT(LIST_WATCHLIST), INT(LINK_TRIED)), &kept, error))
        return false;
    for (size_t i = 0; i < kept.count; i++)
        if (!voice_delete(db, (VoiceList)kept.row[i][0].integer, kept.row[i][1].text, error))
            return false;
    return sql_run(&db->sql, "DELETE FROM voice_links WHERE id = $1", ARGS(TEXT(id)), error);
}
