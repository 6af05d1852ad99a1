/* Numbers distinct strings from 0, in order of first mention. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

#define NAME_ABSENT SIZE_MAX

/* Starts zeroed. */
typedef struct {
    char **texts;
    size_t count;
    size_t *slots; /* a hash table of numbers plus one */
    size_t slot_count;
} Names;

size_t names_find(const Names *names, const char *text);

/* Gives the number of `text`, adding a copy if it is new. */
MUST_CHECK bool names_add(Names *names, const char *text, size_t *number, Error *error);

/* names_add for a text made as by printf. */
MUST_CHECK bool names_add_format(Names *names, size_t *number, Error *error, const char *format,
                                 ...) __attribute__((format(printf, 4, 5)));

void names_clear(Names *names);

/* strdup that reports failure. */
MUST_CHECK char *name_copy(const char *text, Error *error);
