#include "models/speech/features/feature_list.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "models/simd/analysis.h"

static const char SEPARATORS[] = " \t,";
static const char *const DERIVATIVES[] = {"", "d.", "dd."};
static const struct {
    const char *name;
    unsigned first, last; /* both 0 where there is only one */
} KINDS[SOURCE_KINDS] = {
    [SOURCE_CEPSTRUM] = {"cep", 0, CEPSTRA_MAX - 1},
    [SOURCE_LPCC] = {"lpcc", 1, LPC_MAX_ORDER},
    [SOURCE_ENERGY] = {"energy", 0, 0},
    [SOURCE_PITCH] = {"pitch", 0, 0},
    [SOURCE_VOICING] = {"voicing", 0, 0},
};

static bool skip_word(const char **text, const char *word)
{
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

static bool skip_number(const char **text, unsigned first, unsigned last, unsigned *number)
{
    char *end = NULL;
    const unsigned long value = strtoul(*text, &end, 10);
    if (!isdigit((unsigned char)**text) || value < first || value > last)
        return false;
    *text = end;
    *number = (unsigned)value;
    return true;
}

/* Reads one name or range, which must stop at `end`. */
static bool parse_range(const char *text, const char *end, Feature *first, unsigned *last)
{
    *first = (Feature){0};
    *last = 0;
    first->derivative = skip_word(&text, "d.") ? 1 : skip_word(&text, "dd.") ? 2 : 0;
    while (!skip_word(&text, KINDS[first->kind].name))
        if (++first->kind == SOURCE_KINDS)
            return false;
    const unsigned limit = KINDS[first->kind].last;
    if (limit == 0)
        return text == end;
    if (!skip_number(&text, KINDS[first->kind].first, limit, &first->number))
        return false;
    *last = first->number;
    return (!skip_word(&text, "-") || skip_number(&text, first->number, limit, last)) &&
           text == end;
}

static bool feature_equal(Feature a, Feature b)
{
    return a.kind == b.kind && a.number == b.number && a.derivative == b.derivative;
}

static bool append(FeatureList *list, Feature feature, Error *error)
{
    for (size_t i = 0; i < list->count; i++)
        if (feature_equal(list->items[i], feature))
            return error_set(error, "a feature is named twice");
    if (list->count == FEATURES_MAX)
        return error_set(error, "more than %d features", FEATURES_MAX);
    list->items[list->count++] = feature;
    return true;
}

bool feature_list_parse(FeatureList *list, const char *text, Error *error)
{
    while (*(text += strspn(text, SEPARATORS))) {
        const int length = (int)strcspn(text, SEPARATORS);
        Feature feature;
        unsigned last = 0;
        if (!parse_range(text, text + length, &feature, &last))
            return error_set(error,
                             "\"%.*s\" is not a feature; use cep0-%d, lpcc1-%d, energy, pitch or "
                             "voicing, with d. or dd. in front for deltas",
                             length, text, CEPSTRA_MAX - 1, LPC_MAX_ORDER);
        for (; feature.number <= last; feature.number++)
            if (!append(list, feature, error))
                return error_wrap(error, "\"%.*s\"", length, text);
        text += length;
    }
    return true;
}

void feature_list_format(const FeatureList *list, char text[FEATURE_TEXT_BYTES])
{
    *text = '\0';
    for (size_t i = 0; i < list->count;) {
        const Feature first = list->items[i];
        text += sprintf(text, "%s%s%s", i ? " " : "", DERIVATIVES[first.derivative],
                        KINDS[first.kind].name);
        Feature next = first;
        for (; i < list->count && feature_equal(list->items[i], next); i++)
            next.number++;
        if (KINDS[first.kind].last > 0)
            text += sprintf(text, "%u", first.number);
        if (next.number > first.number + 1)
            text += sprintf(text, "-%u", next.number - 1);
    }
}
