/* One row of a table of command-line options. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

enum {
    OPTION_MAX_REPEATS = 64
};

typedef struct {
    const char *items[OPTION_MAX_REPEATS];
    size_t count;
} TextList;

/* Each names the type of the field that it sets. */
typedef enum {
    OPTION_FLAG,   /* bool */
    OPTION_TEXT,   /* const char * */
    OPTION_TEXTS,  /* TextList: the option may be repeated */
    OPTION_COUNT,  /* size_t */
    OPTION_NUMBER, /* double */
    OPTION_RATE,   /* double: a fraction, which may be written as a percentage */
    OPTION_CHOICE, /* an int or enum: the word's place, from 0, in a `value` such as "aco|ga" */
} OptionType;

/* A table ends with {0}. */
typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* as help shows it, such as "FILE"; NULL for a flag */
    const char *help;  /* without a full stop; help adds a nonzero number's or a text's default */
    OptionType type;
    size_t offset; /* of the field in the settings */
    double least;  /* the range of a count, number or rate; none if both are 0 */
    double most;
    const char *zero_word;   /* a word that sets a count to 0, such as "all" */
    const char *environment; /* a variable to read when the option is absent */
    char letter;
    bool required;
} Option;

/* Sets the option's field from `text`, which must outlive the settings. The error goes after the
 * option's name: "must be...". */
MUST_CHECK bool option_set(const Option *option, const char *text, void *settings, Error *error);
