#include "server/store/index_entries.h"

#include "server/store/deployment.h"
#include "server/store/secrets.h"

/* The room that erasures leave is used first, so blocks stay full. */
static bool take_room(Db *db, TenantId tenant, const char *model, int64_t *block, Error *error)
{
    int64_t version;
    if (!crypto_unique(&version, error) ||
        !sql_integer(&db->sql,
                     "SELECT number FROM index_blocks"
                     " WHERE tenant = $1 AND model = $2 AND entries < $3 LIMIT 1",
                     ARGS(INT(tenant), TEXT(model), INT(INDEX_BLOCK_ENTRIES)), block, error))
        return false;
    *block = *block ? *block : version;
    return sql_run(&db->sql,
                   "INSERT INTO index_blocks VALUES ($1, $2, $3, $4, 1) ON CONFLICT (number)"
                   " DO UPDATE SET version = $4, entries = index_blocks.entries + 1",
                   ARGS(INT(*block), INT(tenant), TEXT(model), INT(version)), error);
}

bool index_entry_add(Db *db, const char *model, const EntryRecord *record, Error *error)
{
    const SecretName name = {record->id, SECRET_INDEX_ENTRY, record->revision, model};
    Deployment deployment;
    int64_t block;
    Span sealed;
    return deployment_read(db, &deployment, error) &&
           secret_seal(db, name, deployment.active_key, record->entry, &sealed, error) &&
           take_room(db, speaker_tenant(record->id), model, &block, error) &&
           sql_run(&db->sql, "INSERT INTO index_entries VALUES ($1, $2, $3, $4, $5, $6, $7)",
                   ARGS(TEXT(name.owner), INT(name.kind), INT(name.slot), TEXT(name.model),
                        TEXT(deployment.active_key), BLOB(sealed), INT(block)),
                   error);
}

bool index_entry_delete(Db *db, const char *id, Error *error)
{
    int64_t block, version;
    if (!sql_integer(&db->sql, "DELETE FROM index_entries WHERE owner = $1 RETURNING block",
                     ARGS(TEXT(id)), &block, error))
        return false;
    return !block ||
           (crypto_unique(&version, error) &&
            sql_run(&db->sql,
                    "UPDATE index_blocks SET version = $2, entries = entries - 1 WHERE number = $1",
                    ARGS(INT(block), INT(version)), error) &&
            sql_run(&db->sql, "DELETE FROM index_blocks WHERE number = $1 AND entries = 0",
                    ARGS(INT(block)), error));
}

bool index_entries_count(Db *db, TenantId tenant, const char *model, int64_t *count, Error *error)
{
    return sql_integer(
        &db->sql,
        "SELECT CAST(sum(entries) AS bigint) FROM index_blocks WHERE tenant = $1 AND model = $2",
        ARGS(INT(tenant), TEXT(model)), count, error);
}

EntryRecord *index_entries_read(Db *db, const BlockRecord *block, size_t *count, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql,
                   "SELECT owner, slot, key_id, sealed FROM index_entries WHERE block = $1"
                   " LIMIT $2",
                   ARGS(INT(block->number), INT(INDEX_BLOCK_ENTRIES)), &rows, error))
        return NULL;
    *count = rows.count;
    EntryRecord *entries = arena_take(&db->sql.arena, rows.count, sizeof *entries, error);
    for (size_t i = 0; entries && i < rows.count; i++) {
        const SqlValue *row = rows.row[i];
        const SecretName name = {row[0].text, SECRET_INDEX_ENTRY, row[1].integer, block->model};
        entries[i] = (EntryRecord){.id = name.owner, .revision = name.slot};
        db->met_damage = false;
        if (!secret_unseal(db, name, row[2].text, row[3].blob, &entries[i].entry, error) &&
            !db->met_damage)
            return NULL;
    }
    return entries;
}

static void read_block(const SqlValue *row, void *block)
{
    *(BlockRecord *)block = (BlockRecord){row[0].integer, row[1].integer, row[2].text};
}

BlockRecord *index_blocks_list(Db *db, TenantId tenant, const char *model, int64_t after,
                               size_t limit, size_t *count, Error *error)
{
    return sql_select(&db->sql,
                      "SELECT number, version, model FROM index_blocks"
                      " WHERE tenant = $1 AND model = $2 AND number > $3 ORDER BY number LIMIT $4",
                      ARGS(INT(tenant), TEXT(model), INT(after), INT(limit)), read_block,
                      sizeof(BlockRecord), count, error);
}

BlockRecord *index_blocks_list_all(Db *db, int64_t after, size_t limit, size_t *count, Error *error)
{
    return sql_select(&db->sql,
                      "SELECT number, version, model FROM index_blocks WHERE number > $1 ORDER BY "
                      "number LIMIT $2",
                      ARGS(INT(after), INT(limit)), read_block, sizeof(BlockRecord), count, error);
}
