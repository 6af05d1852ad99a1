#include "server/store/credentials.h"

#include <string.h>

#define SELECT_LIVE                                                                                \
    "SELECT id, c.name, rights, c.created_ms, tenant, t.name"                                      \
    " FROM credentials AS c JOIN tenants AS t USING (tenant) WHERE revocation_number = 0"

static Span hash_token(const char *token, uint8_t hash[CRYPTO_HASH_BYTES])
{
    crypto_hash((Span){(const uint8_t *)token, strlen(token)}, hash);
    return (Span){hash, CRYPTO_HASH_BYTES};
}

bool credential_create(Db *db, TenantId tenant, const char *name, unsigned rights, Token *token,
                       Error *error)
{
    uint8_t secret[32], hash[CRYPTO_HASH_BYTES];
    if (!crypto_random(secret, sizeof secret, error))
        return false;
    crypto_to_hex(secret, sizeof secret, stpcpy(token->text, "timbre_"));
    explicit_bzero(secret, sizeof secret);
    return sql_run(
        &db->sql,
        "INSERT INTO credentials (name, token_hash, rights, created_ms, revocation_number, tenant)"
        " VALUES ($1, $2, $3, $4, 0, $5)",
        ARGS(TEXT(name), BLOB(hash_token(token->text, hash)), INT(rights), INT(db->now_ms),
             INT(tenant)),
        error);
}

static void read_credential(const SqlValue *row, void *record)
{
    Credential *credential = record;
    *credential = (Credential){.id = row[0].integer,
                               .rights = (unsigned)row[2].integer,
                               .created_ms = row[3].integer,
                               .tenant = (TenantId)row[4].integer};
    snprintf(credential->name, sizeof credential->name, "%s", row[1].text);
    snprintf(credential->tenant_name, sizeof credential->tenant_name, "%s", row[5].text);
}

bool credential_find(Db *db, const char *token, Credential *credential, Error *error)
{
    uint8_t hash[CRYPTO_HASH_BYTES];
    size_t count;
    const Credential *found = sql_select(&db->sql, SELECT_LIVE " AND token_hash = $1",
                                         ARGS(BLOB(hash_token(token, hash))), read_credential,
                                         sizeof *found, &count, error);
    *credential = found && count ? *found : (Credential){0};
    return found != NULL;
}

static const char CONFIRM[] = "SELECT false_accept_rate, calls FROM credentials, tenants"
                              " WHERE id = $1 AND revocation_number = 0 AND tenants.tenant = $2";

void credential_confirm_ahead(Db *db, int64_t id, TenantId tenant)
{
    sql_read_ahead_for_all(&db->sql, CONFIRM, ARGS(INT(id), INT(tenant)));
}

bool credential_confirm(Db *db, int64_t id, TenantId tenant, bool *live, TenantPolicy *policy,
                        Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql, CONFIRM, ARGS(INT(id), INT(tenant)), &rows, error))
        return false;
    *live = rows.count > 0;
    if (*live)
        *policy = (TenantPolicy){rows.row[0][0].real, rows.row[0][1].integer};
    return true;
}

bool credentials_list(Db *db, Credential **credentials, size_t *count, Error *error)
{
    *credentials = sql_select(&db->sql, SELECT_LIVE " ORDER BY tenant, c.name", NO_ARGS,
                              read_credential, sizeof **credentials, count, error);
    return *credentials != NULL;
}

bool credential_revoke(Db *db, TenantId tenant, const char *name, Error *error)
{
    return sql_run(&db->sql,
                   "UPDATE credentials SET revocation_number = (SELECT max(revocation_number) + 1"
                   " FROM credentials) WHERE tenant = $1 AND name = $2 AND revocation_number = 0",
                   ARGS(INT(tenant), TEXT(name)), error);
}

bool credentials_last_revocation(Db *db, int64_t *revocation, Error *error)
{
    return sql_integer(&db->sql, "SELECT max(revocation_number) FROM credentials", NO_ARGS,
                       revocation, error);
}

bool credential_of_revocation(Db *db, int64_t revocation, int64_t *id, Error *error)
{
    return sql_integer(&db->sql, "SELECT id FROM credentials WHERE revocation_number = $1",
                       ARGS(INT(revocation)), id, error);
}
