#include "common/settings/value.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Units go from small to large, and the last name of each is the one that is printed. */
static const struct {
    const char *expected;
    struct {
        const char *name;
        double size;
    } units[8];
} TYPES[] = {
    [VALUE_COUNT] = {"a whole number", {{"", 1}}},
    [VALUE_NUMBER] = {"a number", {{"", 1}}},
    [VALUE_RATE] = {"a percentage or a fraction", {{"%", PERCENT}, {"", 1}}},
    [VALUE_DURATION] = {"a duration in ms, s, m, h, d or y",
                        {{"ms", 1},
                         {"s", SECOND},
                         {"min", MINUTE},
                         {"m", MINUTE},
                         {"h", HOUR},
                         {"d", DAY},
                         {"y", YEAR}}},
    [VALUE_AGE] =
        {"an age in ms, s, min, h, d or y (give months in days)",
         {{"ms", 1}, {"s", SECOND}, {"min", MINUTE}, {"h", HOUR}, {"d", DAY}, {"y", YEAR}}},
    [VALUE_SIZE] = {"a size in KiB, MiB or GiB",
                    {{"K", KIB}, {"KiB", KIB}, {"M", MIB}, {"MiB", MIB}, {"G", GIB}, {"GiB", GIB}}},
    [VALUE_SWITCH] = {.expected = "on or off"},
    [VALUE_CHOICE] = {.expected = "one of "},
};

static bool is_real(const ValueRule *rule)
{
    return rule->type == VALUE_NUMBER || rule->type == VALUE_RATE;
}

/* NAN if the text is none of the words. */
static double find_word(const char *word, const char *text)
{
    for (int position = 0; word && *word; position++) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncasecmp(word, text, length) == 0)
            return position;
        word += length + (word[length] == '|');
    }
    return NAN;
}

/* NAN unless the text is a number with one of the type's units. Zero needs no unit. */
static double read_quantity(ValueType type, const char *text)
{
    char *unit;
    const double number = strtod(text, &unit);
    for (size_t i = 0; unit != text && TYPES[type].units[i].name; i++)
        if (strcasecmp(unit + strspn(unit, " "), TYPES[type].units[i].name) == 0 ||
            (number == 0 && !*unit))
            return number * TYPES[type].units[i].size;
    return NAN;
}

/* A long double holds every 64-bit count. */
static long double read_count(const char *text)
{
    char *end;
    const long double count = strtold(text, &end);
    return end != text && !*end && count >= 0 && count < 0x1p64 && count == floorl(count) ? count
                                                                                          : NAN;
}

/* In the largest unit that divides the value; a rate as a percentage. */
static ValueText format_quantity(ValueType type, double value)
{
    size_t unit = 0;
    for (size_t i = 1; type != VALUE_RATE && TYPES[type].units[i].name; i++)
        if (fmod(value, TYPES[type].units[i].size) == 0)
            unit = i;
    ValueText out = {"0"};
    if (value != 0)
        snprintf(out.text, sizeof out.text, "%.12g%s", value / TYPES[type].units[unit].size,
                 TYPES[type].units[unit].name);
    return out;
}

bool value_parse(const ValueRule *rule, const char *text, void *field, Error *error)
{
    const bool ranged = rule->least != 0 || rule->most != 0, choice = rule->type == VALUE_CHOICE;
    long double value = rule->type == VALUE_SWITCH
                            ? fmod(find_word("off|on|no|yes|false|true|0|1", text), 2)
                            : find_word(rule->words, text);
    const bool worded = !isnan(value);
    if (!worded)
        value = rule->type == VALUE_COUNT ? read_count(text) : read_quantity(rule->type, text);
    const bool is_fraction = rule->type == VALUE_RATE && isfinite(value); /* 5 is shown as 500% */
    const char *quote = is_fraction ? "" : "\"";
    if (!isfinite(value) || (ranged && !worded && (value < rule->least || value > rule->most)))
        return error_set(error, "must be %s%s%s%s%s, not %s%s%s", TYPES[rule->type].expected,
                         rule->words && !choice ? " or " : "", rule->words ? rule->words : "",
                         ranged ? ", from " : "", ranged ? value_range(rule).text : "", quote,
                         is_fraction ? format_quantity(VALUE_RATE, (double)value).text : text,
                         quote);
    if (is_real(rule))
        *(double *)field = (double)value;
    else if (choice)
        *(int *)field = (int)value;
    else
        *(uint64_t *)field = (uint64_t)roundl(value);
    return true;
}

ValueText value_format(const ValueRule *rule, const void *field)
{
    if (rule->type == VALUE_SWITCH)
        return *(const int64_t *)field ? (ValueText){"on"} : (ValueText){"off"};
    if (rule->type != VALUE_CHOICE)
        return format_quantity(rule->type, is_real(rule) ? *(const double *)field
                                                         : (double)*(const int64_t *)field);
    const char *word = rule->words;
    for (int position = *(const int *)field; position > 0; position--)
        word += strcspn(word, "|") + 1;
    ValueText out;
    snprintf(out.text, sizeof out.text, "%.*s", (int)strcspn(word, "|"), word);
    return out;
}

ValueText value_range(const ValueRule *rule)
{
    ValueText out;
    snprintf(out.text, sizeof out.text, "%.32s to %.32s",
             format_quantity(rule->type, rule->least).text,
             format_quantity(rule->type, rule->most).text);
    return out;
}
