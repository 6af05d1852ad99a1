#include "server/store/realm.h"

#include <stdio.h>

/* Each realm is one range of ids. No name of at most 128 bytes sorts after 32 of U+10FFFF. */
#define HIGHEST_8 "\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF"
static const struct {
    const char *prefix;
    RealmRange range;
} REALMS[] = {
    [REALM_REAL] = {"", {"\2", HIGHEST_8 HIGHEST_8 HIGHEST_8 HIGHEST_8}},
    [REALM_BENCH] = {"\1", {"\1", "\2"}},
};

SpeakerId speaker_id(Realm realm, const char *name)
{
    SpeakerId id;
    snprintf(id.text, sizeof id.text, "%s%s", REALMS[realm].prefix, name);
    return id;
}

Realm speaker_realm(const char *id)
{
    return *id == *REALMS[REALM_BENCH].prefix ? REALM_BENCH : REALM_REAL;
}

const char *speaker_name(const char *id)
{
    return id + (speaker_realm(id) == REALM_BENCH);
}

RealmRange realm_range(Realm realm)
{
    return REALMS[realm].range;
}
