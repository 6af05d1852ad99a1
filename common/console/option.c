#include "common/console/option.h"

#include "common/settings/value.h"

static bool append_text(const char *text, TextList *list, Error *error)
{
    if (list->count == OPTION_MAX_REPEATS)
        return error_set(error, "can be given at most %d times", OPTION_MAX_REPEATS);
    list->items[list->count++] = text;
    return true;
}

bool option_set(const Option *option, const char *text, void *settings, Error *error)
{
    static const ValueType TYPES[] = {[OPTION_COUNT] = VALUE_COUNT,
                                      [OPTION_NUMBER] = VALUE_NUMBER,
                                      [OPTION_RATE] = VALUE_RATE,
                                      [OPTION_CHOICE] = VALUE_CHOICE};
    const ValueRule rule = {TYPES[option->type], option->least, option->most,
                            option->type == OPTION_CHOICE ? option->value : option->zero_word};
    void *field = (char *)settings + option->offset;
    if (option->type == OPTION_FLAG)
        *(bool *)field = true;
    else if (!*text)
        return error_set(error, "needs a value (%s), and it is empty", option->value);
    else if (option->type == OPTION_TEXT)
        *(const char **)field = text;
    else if (option->type == OPTION_TEXTS)
        return append_text(text, field, error);
    else
        return value_parse(&rule, text, field, error);
    return true;
}
