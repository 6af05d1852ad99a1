#include "common/console/option.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/console/text.h"

static bool check_range(const Option *option, double value, const char *text, Error *error)
{
    const bool unbounded = option->least == 0 && option->most == 0;
    if (unbounded || (value >= option->least && value <= option->most))
        return true;
    if (option->type == OPTION_RATE)
        return error_set(error, "must be from %g%% to %g%%, not %g%%", 100 * option->least,
                         100 * option->most, 100 * value);
    return error_set(error, "must be from %.15g to %.15g, not %s", option->least, option->most,
                     text);
}

static bool set_count(const Option *option, const char *text, size_t *count, Error *error)
{
    const char *word = option->zero_word;
    *count = 0;
    if (word && strcasecmp(text, word) == 0)
        return true;
    if (!text_to_count(text, count))
        return error_set(error, "must be a whole number%s%s, not '%s'", word ? " or " : "",
                         word ? word : "", text);
    return check_range(option, (double)*count, text, error);
}

static bool set_number(const Option *option, const char *text, double *number, Error *error)
{
    if (!text_to_number(text, number))
        return error_set(error, "must be a number, not '%s'", text);
    return check_range(option, *number, text, error);
}

static bool set_rate(const Option *option, const char *text, double *rate, Error *error)
{
    char *end = NULL;
    *rate = strtod(text, &end);
    const bool percent = strcmp(end + strspn(end, " "), "%") == 0;
    if (end == text || !isfinite(*rate) || (*end && !percent))
        return error_set(
            error, "must be a percentage or a fraction, as in 0.1%% or 0.001, not '%s'", text);
    *rate *=
        percent ? 0.01 : 1; /* as the daemon's settings do, so that equal texts compare equal */
    return check_range(option, *rate, text, error);
}

static bool set_choice(const Option *option, const char *text, int *choice, Error *error)
{
    const char *word = option->value;
    for (*choice = 0; *word; ++*choice) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncasecmp(word, text, length) == 0)
            return true;
        word += length + (word[length] == '|');
    }
    return error_set(error, "must be one of %s, not '%s'", option->value, text);
}

static bool append_text(const char *text, TextList *list, Error *error)
{
    if (list->count == OPTION_MAX_REPEATS)
        return error_set(error, "can be given at most %d times", OPTION_MAX_REPEATS);
    list->items[list->count++] = text;
    return true;
}

bool option_set(const Option *option, const char *text, void *settings, Error *error)
{
    void *field = (char *)settings + option->offset;
    if (option->type != OPTION_FLAG && !*text)
        return error_set(error, "needs a value (%s), and it is empty", option->value);
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = text;
        break;
    case OPTION_TEXTS:
        return append_text(text, field, error);
    case OPTION_COUNT:
        return set_count(option, text, field, error);
    case OPTION_NUMBER:
        return set_number(option, text, field, error);
    case OPTION_RATE:
        return set_rate(option, text, field, error);
    case OPTION_CHOICE:
        return set_choice(option, text, field, error);
    }
    return true;
}
