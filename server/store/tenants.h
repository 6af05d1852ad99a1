/* The tenants. A deleted one keeps its row, so that its number, which its audit rows still bear, is
 * never used again. */
#pragma once

#include "server/store/db.h"

#define DEFAULT_TENANT_NAME "default"
#define BENCH_TENANT_NAME "bench"

enum {
    TENANTS_MAX = 1000,
    TENANT_NAME_BYTES = 64 + 1
};

/* A zero leaves it to the daemon's settings. */
typedef struct {
    double false_accept_rate;
    int64_t calls; /* open at once on one daemon */
} TenantPolicy;

/* These numbers are stored. */
typedef enum {
    TENANT_LIVE,
    TENANT_ERASING,
    TENANT_ERASED,
} TenantState;

typedef struct {
    TenantId id;
    const char *name; /* NULL for none */
    TenantPolicy policy;
    int64_t created_ms;
    TenantState state;
} Tenant;

/* Adds those of TENANT_DEFAULT and TENANT_BENCH, unless they are there. */
MUST_CHECK bool tenants_set_up(Db *db, Error *error);

/* Of the live ones. */
MUST_CHECK bool tenant_find(Db *db, const char *name, Tenant *tenant, Error *error);

/* The live ones and those being erased, in order of name. */
MUST_CHECK Tenant *tenants_list(Db *db, size_t *count, Error *error);

/* The name must be free. */
MUST_CHECK bool tenant_create(Db *db, const char *name, TenantPolicy policy, Error *error);
MUST_CHECK bool tenant_set_policy(Db *db, TenantId tenant, TenantPolicy policy, Error *error);

/* Frees its name, and leaves its records to tenant_erase_some. */
MUST_CHECK bool tenant_delete(Db *db, TenantId tenant, Error *error);

/* `tenant->name` is NULL if no tenant is being erased. */
MUST_CHECK bool tenant_find_erasing(Db *db, Tenant *tenant, Error *error);

/* Erases a batch of a deleted tenant's records, and marks it erased once there are none. It audits
 * each speaker, and gives their ids, one to a row. */
MUST_CHECK bool tenant_erase_some(Db *db, TenantId tenant, Rows *ids, Error *error);
