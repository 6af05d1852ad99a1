/* The table behind recipe files. */
#pragma once

#include <stddef.h>

typedef enum {
    SETTING_NAME,     /* char[RECIPE_NAME_BYTES] */
    SETTING_FEATURES, /* FeatureList */
    SETTING_COUNT,    /* size_t */
    SETTING_REAL,     /* double */
    SETTING_CHOICE,   /* unsigned: the position in `choices` */
} RecipeSettingType;

typedef struct {
    const char *section;
    const char *key;
    /* Stored models rely on this value when they are older than the setting, so it never changes.
     */
    const char *otherwise;
    RecipeSettingType type;
    size_t offset;
    double low, high;
    const char *choices[4];
} RecipeSetting;

/* At most 64, grouped by section, and ended by one without a key. */
extern const RecipeSetting RECIPE_SETTINGS[];
