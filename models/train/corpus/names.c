#include "models/train/corpus/names.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/hash.h"
#include "common/base/memory.h"

enum {
    FIRST_SLOTS = 64
};

static size_t *find_slot(const Names *names, const char *text)
{
    for (size_t at = text_hash(text);; at++) {
        size_t *slot = &names->slots[at & (names->slot_count - 1)];
        if (!*slot || strcmp(names->texts[*slot - 1], text) == 0)
            return slot;
    }
}

static bool grow(Names *names, Error *error)
{
    const size_t slot_count = MAX(2 * names->slot_count, FIRST_SLOTS);
    char **texts = memory_grow(names->texts, &(size_t){0}, slot_count / 2, sizeof *texts, error);
    if (!texts)
        return false;
    names->texts = texts;
    size_t *slots = memory_new(slot_count, sizeof *slots, error);
    if (!slots)
        return false;
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (size_t i = 0; i < names->count; i++)
        *find_slot(names, texts[i]) = i + 1;
    return true;
}

size_t names_find(const Names *names, const char *text)
{
    return names->count ? *find_slot(names, text) - 1 : NAME_ABSENT;
}

bool names_add(Names *names, const char *text, size_t *number, Error *error)
{
    if (2 * names->count >= names->slot_count && !grow(names, error))
        return false;
    size_t *slot = find_slot(names, text);
    if (!*slot) {
        names->texts[names->count] = name_copy(text, error);
        if (!names->texts[names->count])
            return false;
        *slot = ++names->count;
    }
    *number = *slot - 1;
    return true;
}

bool names_add_format(Names *names, size_t *number, Error *error, const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof text)
        return error_set(error, "a name is longer than the limit of %zu bytes", sizeof text);
    return names_add(names, text, number, error);
}

void names_clear(Names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->texts[i]);
    free(names->texts);
    free(names->slots);
    *names = (Names){0};
}

char *name_copy(const char *text, Error *error)
{
    char *copy = strdup(text);
    if (!copy)
        error_format(error, "out of memory");
    return copy;
}
