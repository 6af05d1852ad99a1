/* Tables of named settings that fill a struct, from INI text or one at a time. */
#pragma once

#include "common/base/bytes.h"
#include "common/settings/value.h"

enum {
    SETTINGS_MAX = 128
};

/* A table ends with {0}. Keys of one section are adjacent, and those without one come first. */
typedef struct {
    const char *key;      /* "section.name" or "name", in any letter case */
    const char *standard; /* the default, as a user would write it */
    size_t offset;        /* of its field */
    ValueRule rule;
    bool (*parse)(void *field, const char *text, Error *error); /* in place of a rule */
    const char *help;
    bool repeats; /* it may be given several times */
    bool reloads; /* a running program can apply it */
} Setting;

/* A further check of a value, by code that the table cannot include. */
typedef bool (*SettingCheck)(const char *key, const char *value, Error *error);

typedef struct {
    const Setting *table;
    void *target;
    SettingCheck check; /* may be NULL */
    bool given[SETTINGS_MAX];
} SettingsReader;

MUST_CHECK bool settings_set(SettingsReader *reader, const char *key, const char *value,
                             Error *error);

/* Errors start with "name:line". */
MUST_CHECK bool settings_read(SettingsReader *reader, Span ini, const char *name, Error *error);

/* Gives the settings that were not given their defaults. */
void settings_fill_defaults(SettingsReader *reader);

/* The key without its section. */
const char *setting_name(const Setting *setting);

/* The length of the section's name if this setting is its first, or else 0. */
int setting_new_section(const Setting *table, const Setting *setting);
