/* A realm is a separate set of speakers and voice lists; load tests have their own. A stored name
 * starts with its realm's prefix, which is empty or a control character. No name from a client
 * holds one, so no realm can name anything of another. */
#pragma once

enum {
    NAME_BYTES = 130 /* holds any id, name or reference, with a realm's prefix and a NUL */
};

typedef enum {
    REALM_REAL,
    REALM_BENCH,
    REALM_COUNT,
} Realm;

/* The stored form of a speaker's id or a listed voice's name. */
typedef struct {
    char text[NAME_BYTES];
} SpeakerId;

SpeakerId speaker_id(Realm realm, const char *name);
Realm speaker_realm(const char *id);
const char *speaker_name(const char *id);

/* A realm's stored names are those with `name > above AND name <= up_to`. */
typedef struct {
    const char *above;
    const char *up_to;
} RealmRange;

RealmRange realm_range(Realm realm);
