#include "models/engine/recipe.h"

#include <stdio.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/settings/ini_text.h"
#include "models/engine/recipe_settings.h"

typedef struct {
    Recipe *recipe;
    uint64_t seen; /* a bit for each setting */
} Parse;

static void *field_of(const Recipe *recipe, const RecipeSetting *setting)
{
    return (char *)recipe + setting->offset;
}

static bool parse_number(const RecipeSetting *setting, const char *text, void *field, Error *error)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    const bool whole = setting->type == SETTING_COUNT;
    if (end == text || *end || !(value >= setting->low && value <= setting->high) ||
        (whole && value != (double)(size_t)value))
        return error_set(error, "\"%s\" is not a %snumber from %.10g to %.10g", text,
                         whole ? "whole " : "", setting->low, setting->high);
    if (whole)
        *(size_t *)field = (size_t)value;
    else
        *(double *)field = value;
    return true;
}

static bool parse_choice(const RecipeSetting *setting, const char *text, unsigned *field,
                         Error *error)
{
    char all[128] = "";
    for (unsigned i = 0; i < COUNT_OF(setting->choices) && setting->choices[i]; i++) {
        *field = i;
        if (strcasecmp(text, setting->choices[i]) == 0)
            return true;
        snprintf(all + strlen(all), sizeof all - strlen(all), i ? ", %s" : "%s",
                 setting->choices[i]);
    }
    return error_set(error, "\"%s\" is not one of %s", text, all);
}

static bool parse_name(const char *text, char *field, Error *error)
{
    const size_t length = strlen(text);
    if (length == 0 || length >= RECIPE_NAME_BYTES ||
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") < length)
        return error_set(error, "use 1 to %d letters, digits, dots, dashes and underscores",
                         RECIPE_NAME_BYTES - 1);
    memcpy(field, text, length + 1);
    return true;
}

static bool parse_value(Recipe *recipe, const RecipeSetting *setting, const char *text,
                        Error *error)
{
    void *field = field_of(recipe, setting);
    switch (setting->type) {
    case SETTING_NAME:
        return parse_name(text, field, error);
    case SETTING_FEATURES:
        return feature_list_parse(field, text, error);
    case SETTING_CHOICE:
        return parse_choice(setting, text, field, error);
    default:
        return parse_number(setting, text, field, error);
    }
}

static bool take_entry(void *context, const char *section, const char *key, const char *value,
                       Error *error)
{
    Parse *parse = context;
    for (size_t i = 0; RECIPE_SETTINGS[i].key; i++) {
        const RecipeSetting *setting = &RECIPE_SETTINGS[i];
        if (strcasecmp(section, setting->section) != 0 || strcasecmp(key, setting->key) != 0)
            continue;
        if (parse->seen >> i & 1 && setting->type != SETTING_FEATURES)
            return error_set(error, "%s is set twice", setting->key);
        parse->seen |= UINT64_C(1) << i;
        return parse_value(parse->recipe, setting, value, error) ||
               error_wrap(error, "%s", setting->key);
    }
    return error_set(error, "there is no setting \"%s\" in [%s]", key, section);
}

static bool check_likelihood(const Recipe *recipe, Error *error)
{
    if (recipe->ubm.split == UBMS_BY_TREATMENT || recipe->search.softening > 0)
        return error_set(error, "split = by-treatment and softening need method = supervector");
    if (recipe->scorer.cohort > (size_t)BANK_MAX_GROUPS * LANES)
        return error_set(error, "a cohort above %d needs method = supervector",
                         BANK_MAX_GROUPS * LANES);
    return true;
}

static bool check_supervector(const Recipe *recipe, Error *error)
{
    const size_t length = recipe_supervector_gaussians(recipe) * recipe_values_per_gaussian(recipe);
    if (recipe->ubm.split == UBMS_BY_SEX)
        return error_set(error, "method = supervector needs split = shared or by-treatment");
    if (recipe->ubm.split == UBMS_BY_TREATMENT && recipe->ubm.dimensions > 0)
        return error_set(
            error, "split = by-treatment chooses what each UBM sees, so dimensions must be 0");
    if (recipe->ubm.gaussians * ROUND_UP(recipe->front_end.features.count, LANES) >
        TOTALS_MAX_VALUES)
        return error_set(error, "gaussians times features, rounded up to 16, is above %d",
                         TOTALS_MAX_VALUES);
    if (length + DIRECTIONS_MAX > SUPERVECTOR_MAX_VALUES)
        return error_set(error,
                         "gaussians and values_per_gaussian make a supervector of %zu values, and "
                         "the limit is %d",
                         length, SUPERVECTOR_MAX_VALUES - DIRECTIONS_MAX);
    return true;
}

static bool check_agreement(const Recipe *recipe, Error *error)
{
    if (recipe->ubm.gaussians % 16 != 0)
        return error_set(error, "gaussians must be a multiple of 16");
    if (recipe->ubm.dimensions > recipe->front_end.features.count)
        return error_set(error, "dimensions is more than the %zu features",
                         recipe->front_end.features.count);
    if (recipe->search.key_count > 1 && recipe->search.keys != KEYS_DISCRIMINANT)
        return error_set(error, "a key_count above 1 needs keys = discriminant");
    if (recipe->search.top > recipe->search.width)
        return error_set(error, "top is more than width");
    return recipe->scorer.method == SCORER_SUPERVECTOR ? check_supervector(recipe, error)
                                                       : check_likelihood(recipe, error);
}

bool recipe_parse(Recipe *recipe, Span text, const char *name, Error *error)
{
    *recipe = (Recipe){0};
    Parse parse = {.recipe = recipe};
    if (!ini_read(text, name, take_entry, &parse, error))
        return false;
    if (parse.seen == 0)
        return error_set(error, "%s: it holds no settings", name);
    for (size_t i = 0; RECIPE_SETTINGS[i].key; i++)
        if (!(parse.seen >> i & 1) &&
            !parse_value(recipe, &RECIPE_SETTINGS[i], RECIPE_SETTINGS[i].otherwise, error))
            return false;
    if (recipe->front_end.features.count == 0)
        return error_set(error, "%s: features is empty", name);
    return check_agreement(recipe, error) || error_wrap(error, "%s", name);
}

static void format_value(const Recipe *recipe, const RecipeSetting *setting,
                         char text[FEATURE_TEXT_BYTES])
{
    const void *field = field_of(recipe, setting);
    if (setting->type == SETTING_FEATURES)
        feature_list_format(field, text);
    else if (setting->type == SETTING_COUNT)
        sprintf(text, "%zu", *(const size_t *)field);
    else if (setting->type == SETTING_REAL)
        sprintf(text, "%.12g", *(const double *)field);
    else
        sprintf(text, "%s",
                setting->type == SETTING_NAME ? (const char *)field
                                              : setting->choices[*(const unsigned *)field]);
}

/* A long value, which only a list of features can be, goes over several lines with one key. */
static void write_setting(const char *key, const char *value, Writer *writer)
{
    enum {
        VALUE_COLUMNS = 80
    };
    while (*value) {
        size_t length = strlen(value);
        if (length > VALUE_COLUMNS)
            length = VALUE_COLUMNS + strcspn(value + VALUE_COLUMNS, " ");
        char line[INI_LINE_LIMIT];
        write_bytes(writer, line,
                    (size_t)snprintf(line, sizeof line, "%s = %.*s\n", key, (int)length, value));
        value += length + (value[length] == ' ');
    }
}

void recipe_write(const Recipe *recipe, Writer *writer)
{
    char text[FEATURE_TEXT_BYTES];
    for (size_t i = 0; RECIPE_SETTINGS[i].key; i++) {
        const RecipeSetting *setting = &RECIPE_SETTINGS[i];
        if (i == 0 || strcmp(setting->section, setting[-1].section) != 0)
            write_bytes(writer, text,
                        (size_t)sprintf(text, i ? "\n[%s]\n" : "[%s]\n", setting->section));
        format_value(recipe, setting, text);
        write_setting(setting->key, text, writer);
    }
}

size_t recipe_ubm_dimensions(const Recipe *recipe)
{
    if (recipe->ubm.split == UBMS_BY_TREATMENT)
        return VIEW_DIMENSIONS;
    return recipe->ubm.dimensions ? recipe->ubm.dimensions : recipe->front_end.features.count;
}

size_t recipe_supervector_gaussians(const Recipe *recipe)
{
    return recipe->ubm.gaussians * (recipe->ubm.split == UBMS_BY_TREATMENT ? UBMS_MAX : 1);
}

size_t recipe_values_per_gaussian(const Recipe *recipe)
{
    return MIN(recipe->supervector.values_per_gaussian, recipe->front_end.features.count);
}

SearchSettings recipe_search(const Recipe *recipe)
{
    return (SearchSettings){recipe->search.width, recipe->search.top,
                            (float)recipe->search.softening};
}

bool recipe_same_front_end(const Recipe *a, const Recipe *b)
{
    char texts[2][FEATURE_TEXT_BYTES];
    for (const RecipeSetting *setting = RECIPE_SETTINGS; setting->key; setting++) {
        format_value(a, setting, texts[0]);
        format_value(b, setting, texts[1]);
        if (strcmp(setting->section, "front_end") == 0 && strcmp(texts[0], texts[1]) != 0)
            return false;
    }
    return true;
}
