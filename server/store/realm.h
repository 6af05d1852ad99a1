/* A realm is a tenant's number. Every name that is stored for a tenant, such as a speaker's id,
 * starts with that number written in control characters. No name from a client holds one, so no
 * tenant can name anything of another, and a tenant's rows are one range of each index. */
#pragma once

#include <stdint.h>

typedef int32_t Realm;

enum {
    REALM_REAL = 0,  /* the default tenant, whose prefix is empty */
    REALM_BENCH = 1, /* that of load tests */
    REALM_PREFIX_BYTES = 4,
    REALM_MAX = 31 * 31 * 31 * 31,
    NAME_BYTES = REALM_PREFIX_BYTES + 128 + 1 /* holds any id, name or reference */
};

/* The stored form of a speaker's id, or of any other name. */
typedef struct {
    char text[NAME_BYTES];
} SpeakerId;

SpeakerId speaker_id(Realm realm, const char *name);
Realm speaker_realm(const char *id);
const char *speaker_name(const char *id);

/* A realm's stored names are those with `name > above AND name <= up_to`. */
typedef struct {
    char above[NAME_BYTES];
    char up_to[NAME_BYTES];
} RealmRange;

RealmRange realm_range(Realm realm);
