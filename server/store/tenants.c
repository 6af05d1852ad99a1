#include "server/store/tenants.h"

#include "server/store/audit.h"
#include "server/store/speakers.h"
#include "server/store/voices.h"

#define SELECT_TENANTS                                                                             \
    "SELECT tenant, name, false_accept_rate, calls, created_ms, state FROM tenants"

enum {
    BATCH = 32
};

bool tenants_set_up(Db *db, Error *error)
{
    return sql_run(&db->sql,
                   "INSERT INTO tenants VALUES ($1, '" DEFAULT_TENANT_NAME "', 0, 0, $3, 0, 0),"
                   " ($2, '" BENCH_TENANT_NAME "', 0, 0, $3, 0, 0) ON CONFLICT DO NOTHING",
                   ARGS(INT(TENANT_DEFAULT), INT(TENANT_BENCH), INT(db->now_ms)), error);
}

static void read_tenant(const SqlValue *row, void *tenant)
{
    *(Tenant *)tenant = (Tenant){(TenantId)row[0].integer,
                                 row[1].text,
                                 {row[2].real, row[3].integer},
                                 row[4].integer,
                                 (TenantState)row[5].integer};
}

static bool find_one(Db *db, const char *statement, const SqlValue *arguments, Tenant *tenant,
                     Error *error)
{
    size_t count;
    const Tenant *found =
        sql_select(&db->sql, statement, arguments, read_tenant, sizeof *found, &count, error);
    *tenant = found && count ? *found : (Tenant){0};
    return found != NULL;
}

bool tenant_find(Db *db, const char *name, Tenant *tenant, Error *error)
{
    return find_one(db, SELECT_TENANTS " WHERE name = $1 AND state = 0", ARGS(TEXT(name)), tenant,
                    error);
}

bool tenant_find_erasing(Db *db, Tenant *tenant, Error *error)
{
    return find_one(db, SELECT_TENANTS " WHERE state = $1 LIMIT 1", ARGS(INT(TENANT_ERASING)),
                    tenant, error);
}

Tenant *tenants_list(Db *db, size_t *count, Error *error)
{
    return sql_select(&db->sql, SELECT_TENANTS " WHERE state <> $1 ORDER BY name, tenant",
                      ARGS(INT(TENANT_ERASED)), read_tenant, sizeof(Tenant), count, error);
}

bool tenant_create(Db *db, const char *name, TenantPolicy policy, Error *error)
{
    int64_t last;
    return sql_integer(&db->sql, "SELECT max(tenant) FROM tenants", NO_ARGS, &last, error) &&
           (last < TENANT_ID_MAX ||
            error_set(error, "the store has used up its tenants' numbers")) &&
           sql_run(&db->sql, "INSERT INTO tenants VALUES ($1, $2, $3, $4, $5, 0, 0)",
                   ARGS(INT(last + 1), TEXT(name), REAL(policy.false_accept_rate),
                        INT(policy.calls), INT(db->now_ms)),
                   error);
}

bool tenant_set_policy(Db *db, TenantId tenant, TenantPolicy policy, Error *error)
{
    return sql_run(&db->sql,
                   "UPDATE tenants SET false_accept_rate = $2, calls = $3 WHERE tenant = $1",
                   ARGS(INT(tenant), REAL(policy.false_accept_rate), INT(policy.calls)), error);
}

static bool set_state(Db *db, TenantId tenant, TenantState state, Error *error)
{
    return sql_run(&db->sql, "UPDATE tenants SET state = $2 WHERE tenant = $1",
                   ARGS(INT(tenant), INT(state)), error);
}

bool tenant_delete(Db *db, TenantId tenant, Error *error)
{
    return set_state(db, tenant, TENANT_ERASING, error);
}

bool tenant_erase_some(Db *db, TenantId tenant, Rows *ids, Error *error)
{
    const TenantRange range = tenant_range(tenant);
    const SqlValue *batch = ARGS(TEXT(range.above), TEXT(range.up_to), INT(BATCH));
    Rows voices;
    if (!sql_query(&db->sql, "SELECT id FROM speakers WHERE id > $1 AND id <= $2 LIMIT $3", batch,
                   ids, error) ||
        !sql_query(&db->sql,
                   "SELECT list, name FROM voices WHERE name > $1 AND name <= $2 LIMIT $3", batch,
                   &voices, error))
        return false;
    for (size_t i = 0; i < voices.count; i++)
        if (!voice_delete(db, (VoiceList)voices.row[i][0].integer, voices.row[i][1].text, error))
            return false;
    for (size_t i = 0; i < ids->count; i++) {
        const AuditEntry entry = {.action = "delete", .speaker = ids->row[i][0].text};
        if (!speaker_erase(db, entry.speaker, error) || !audit_write(db, &entry, error))
            return false;
    }
    return ids->count == BATCH || voices.count == BATCH ||
           (sql_run(&db->sql, "DELETE FROM opt_outs WHERE id > $1 AND id <= $2",
                    ARGS(TEXT(range.above), TEXT(range.up_to)), error) &&
            set_state(db, tenant, TENANT_ERASED, error));
}
