/* The table of settings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A text sets a ConfigText, a rate a double, and the others an int64_t. */
typedef enum {
    SETTING_TEXT,
    SETTING_COUNT,
    SETTING_DURATION, /* milliseconds */
    SETTING_AGE,      /* likewise, without the unit "m", which might mean months */
    SETTING_SIZE,     /* bytes */
    SETTING_RATE,
    SETTING_SWITCH,
    SETTING_LEVEL,
} SettingType;

typedef struct {
    const char *key;
    SettingType type;
    size_t offset;        /* in a Config */
    const char *standard; /* the default, as a user would write it; likewise the range */
    const char *least;
    const char *most;
    const char *help;
    bool reloads;
} Setting;

/* Keys of one section are adjacent, and those without a section come first. Ends with {0}. */
extern const Setting SETTINGS[];
