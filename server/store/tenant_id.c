/* A prefix is the number in bijective base 31, whose digits are the bytes 1 to 31. */
#include "server/store/tenant_id.h"

#include <stdio.h>

/* No name starts with a space, and none of at most 128 bytes sorts after 32 of U+10FFFF. */
#define BELOW_NAMES " "
#define HIGHEST_8 "\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF"
#define HIGHEST_NAME HIGHEST_8 HIGHEST_8 HIGHEST_8 HIGHEST_8

enum {
    BASE = 31
};

static void write_id(char text[NAME_BYTES], TenantId tenant, const char *name)
{
    size_t length = 0;
    for (; tenant > 0 && length < TENANT_PREFIX_BYTES; tenant = (tenant - 1) / BASE)
        text[length++] = (char)((tenant - 1) % BASE + 1);
    snprintf(text + length, NAME_BYTES - length, "%s", name);
}

SpeakerId speaker_id(TenantId tenant, const char *name)
{
    SpeakerId id;
    write_id(id.text, tenant, name);
    return id;
}

const char *speaker_name(const char *id)
{
    size_t length = 0;
    while (length < TENANT_PREFIX_BYTES && id[length] >= 1 && id[length] <= BASE)
        length++;
    return id + length;
}

TenantId speaker_tenant(const char *id)
{
    TenantId tenant = 0;
    for (const char *digit = speaker_name(id); digit > id;)
        tenant = tenant * BASE + *--digit;
    return tenant;
}

TenantRange tenant_range(TenantId tenant)
{
    TenantRange range;
    write_id(range.above, tenant, BELOW_NAMES);
    write_id(range.up_to, tenant, HIGHEST_NAME);
    return range;
}
