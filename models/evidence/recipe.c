#include "models/evidence/recipe.h"

#include <stdio.h>
#include <string.h>

#include "common/base/memory.h"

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
    SettingsReader reader = {.table = RECIPE_SETTINGS, .target = recipe};
    if (!settings_read(&reader, text, name, error))
        return false;
    if (!memchr(reader.given, true, sizeof reader.given))
        return error_set(error, "%s: it holds no settings", name);
    settings_fill_defaults(&reader);
    if (recipe->front_end.features.count == 0)
        return error_set(error, "%s: features is empty", name);
    return check_agreement(recipe, error) || error_wrap(error, "%s", name);
}

static void format_value(const Recipe *recipe, const Setting *setting,
                         char text[FEATURE_TEXT_BYTES])
{
    const void *field = (const char *)recipe + setting->offset;
    if (field == &recipe->front_end.features)
        feature_list_format(field, text);
    else
        sprintf(text, "%s",
                field == recipe->name ? recipe->name : value_format(&setting->rule, field).text);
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
        char line[2 * VALUE_COLUMNS];
        write_bytes(writer, line,
                    (size_t)snprintf(line, sizeof line, "%s = %.*s\n", key, (int)length, value));
        value += length + (value[length] == ' ');
    }
}

void recipe_write(const Recipe *recipe, Writer *writer)
{
    char text[FEATURE_TEXT_BYTES];
    for (const Setting *setting = RECIPE_SETTINGS; setting->key; setting++) {
        const int section = setting_new_section(RECIPE_SETTINGS, setting);
        if (section)
            write_bytes(writer, text,
                        (size_t)sprintf(text, setting > RECIPE_SETTINGS ? "\n[%.*s]\n" : "[%.*s]\n",
                                        section, setting->key));
        format_value(recipe, setting, text);
        write_setting(setting_name(setting), text, writer);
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
    for (const Setting *setting = RECIPE_SETTINGS; setting->key; setting++) {
        format_value(a, setting, texts[0]);
        format_value(b, setting, texts[1]);
        if (strstr(setting->key, "front_end.") && strcmp(texts[0], texts[1]) != 0)
            return false;
    }
    return true;
}
