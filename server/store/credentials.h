/* Named tokens and their rights. Only a token's hash is stored: it is 256 random bits, so a fast
 * hash will do. A revoked credential keeps its row, numbered, for every daemon to notice. */
#pragma once

#include "server/store/tenants.h"

/* These bits are stored. Each is 1 << (its field's number in the protocol's Rights, less one). */
enum {
    RIGHT_VERIFY = 1,
    RIGHT_ENROLL = 2,
    RIGHT_ADMIN = 4,
    RIGHT_MEDIA = 8, /* to send live audio over a WebSocket, and nothing else */
    RIGHT_REVIEW = 16,
    RIGHT_FRAUD = 32,

    /* Sets of which any one will do. */
    RIGHTS_TO_REVIEW = RIGHT_REVIEW | RIGHT_ADMIN,
    RIGHTS_FOR_FRAUD = RIGHT_FRAUD | RIGHT_ADMIN,
    RIGHT_ANY = RIGHT_VERIFY | RIGHT_ENROLL | RIGHT_ADMIN | RIGHT_REVIEW | RIGHT_FRAUD
};

enum {
    CREDENTIALS_MAX = 4000,
    TENANT_CREDENTIALS_MAX = 100 /* that a tenant's own admins may reach */
};

typedef struct {
    char text[sizeof "timbre_" + 64];
} Token;

typedef struct {
    int64_t id; /* 0 for none */
    char name[NAME_BYTES];
    unsigned rights;
    int64_t created_ms;
    TenantId tenant;
    char tenant_name[TENANT_NAME_BYTES];
} Credential;

/* An operator, who is an admin of the default tenant, manages what all tenants share. */
static inline bool credential_is_operator(const Credential *credential)
{
    return credential->tenant == TENANT_DEFAULT && (credential->rights & RIGHT_ADMIN);
}

static inline bool credential_oversees(const Credential *credential, TenantId tenant)
{
    return credential->tenant == tenant || credential_is_operator(credential);
}

/* The caller wipes the token. */
MUST_CHECK bool credential_create(Db *db, TenantId tenant, const char *name, unsigned rights,
                                  Token *token, Error *error);

/* Of those not revoked. */
MUST_CHECK bool credential_find(Db *db, const char *token, Credential *credential, Error *error);
MUST_CHECK bool credentials_list(Db *db, Credential **credentials, size_t *count, Error *error);

void credential_confirm_ahead(Db *db, int64_t id, TenantId tenant);

/* Whether it is still not revoked. If so, `*policy` is that of the tenant now. */
MUST_CHECK bool credential_confirm(Db *db, int64_t id, TenantId tenant, bool *live,
                                   TenantPolicy *policy, Error *error);

/* Does nothing if there is none of this name. */
MUST_CHECK bool credential_revoke(Db *db, TenantId tenant, const char *name, Error *error);

/* The number of the latest revocation. */
MUST_CHECK bool credentials_last_revocation(Db *db, int64_t *revocation, Error *error);
MUST_CHECK bool credential_of_revocation(Db *db, int64_t revocation, int64_t *id, Error *error);
