/* A prefix is the realm in bijective base 31, whose digits are the bytes 1 to 31. */
#include "server/store/realm.h"

#include <stdio.h>

/* No name starts with a space, and none of at most 128 bytes sorts after 32 of U+10FFFF. */
#define BELOW_NAMES " "
#define HIGHEST_8 "\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF"
#define HIGHEST_NAME HIGHEST_8 HIGHEST_8 HIGHEST_8 HIGHEST_8

enum {
    BASE = 31
};

static void write_id(char text[NAME_BYTES], Realm realm, const char *name)
{
    size_t length = 0;
    for (; realm > 0 && length < REALM_PREFIX_BYTES; realm = (realm - 1) / BASE)
        text[length++] = (char)((realm - 1) % BASE + 1);
    snprintf(text + length, NAME_BYTES - length, "%s", name);
}

SpeakerId speaker_id(Realm realm, const char *name)
{
    SpeakerId id;
    write_id(id.text, realm, name);
    return id;
}

const char *speaker_name(const char *id)
{
    const char *name = id;
    while (name<id + REALM_PREFIX_BYTES && * name> 0 && *name <= BASE)
        name++;
    return name;
}

Realm speaker_realm(const char *id)
{
    Realm realm = 0;
    for (const char *digit = speaker_name(id); digit > id;)
        realm = realm * BASE + *--digit;
    return realm;
}

RealmRange realm_range(Realm realm)
{
    RealmRange range;
    write_id(range.above, realm, BELOW_NAMES);
    write_id(range.up_to, realm, HIGHEST_NAME);
    return range;
}
