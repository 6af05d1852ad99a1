#include "common/settings/setting.h"

#include <stdlib.h>
#include <string.h>

#include "common/settings/ini_text.h"

bool settings_set(SettingsReader *reader, const char *key, const char *value, Error *error)
{
    const Setting *setting = reader->table;
    while (setting->key && strcasecmp(setting->key, key) != 0)
        setting++;
    if (!setting->key)
        return error_set(error, "unknown setting \"%s\"", key);
    bool *given = &reader->given[setting - reader->table];
    if (*given && !setting->repeats)
        return error_set(error, "%s is set twice", key);
    *given = true;
    void *field = (char *)reader->target + setting->offset;
    Error cause;
    if (setting->parse ? !setting->parse(field, value, &cause)
                       : !value_parse(&setting->rule, value, field, &cause))
        return error_set(error, "%s%s %s", setting->key, setting->parse ? ":" : "", cause.message);
    return !reader->check || reader->check(setting->key, value, error);
}

static bool take_entry(void *reader, const char *section, const char *name, const char *value,
                       Error *error)
{
    char key[256];
    snprintf(key, sizeof key, "%s%s%s", section, *section ? "." : "", name);
    return settings_set(reader, key, value, error);
}

bool settings_read(SettingsReader *reader, Span ini, const char *name, Error *error)
{
    return ini_read(ini, name, take_entry, reader, error);
}

void settings_fill_defaults(SettingsReader *reader)
{
    for (const Setting *setting = reader->table; setting->key; setting++)
        if (!reader->given[setting - reader->table] &&
            !settings_set(reader, setting->key, setting->standard, &(Error){0}))
            abort();
}

const char *setting_name(const Setting *setting)
{
    const char *dot = strchr(setting->key, '.');
    return dot ? dot + 1 : setting->key;
}

int setting_new_section(const Setting *table, const Setting *setting)
{
    const size_t prefix = (size_t)(setting_name(setting) - setting->key);
    const bool continues = setting > table && strncmp(setting[-1].key, setting->key, prefix) == 0;
    return prefix && !continues ? (int)prefix - 1 : 0;
}
