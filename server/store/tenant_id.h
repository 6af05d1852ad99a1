/* Every name that is stored for a tenant, such as a speaker's id, starts with the tenant's number
 * written in control characters. No name from a client holds one, so no tenant can name anything
 * of another, and a tenant's rows are one range of each index. */
#pragma once

#include <stdint.h>

typedef int32_t TenantId;

enum {
    TENANT_DEFAULT = 0, /* its prefix is empty */
    TENANT_BENCH = 1,   /* that of load tests */
    TENANT_PREFIX_BYTES = 4,
    TENANT_ID_MAX = 31 * 31 * 31 * 31,
    NAME_BYTES = TENANT_PREFIX_BYTES + 128 + 1 /* holds any id, name or reference */
};

/* The stored form of a speaker's id, or of any other name. */
typedef struct {
    char text[NAME_BYTES];
} SpeakerId;

SpeakerId speaker_id(TenantId tenant, const char *name);
TenantId speaker_tenant(const char *id);
const char *speaker_name(const char *id);

/* A tenant's stored names are those with `name > above AND name <= up_to`. */
typedef struct {
    char above[NAME_BYTES];
    char up_to[NAME_BYTES];
} TenantRange;

TenantRange tenant_range(TenantId tenant);
