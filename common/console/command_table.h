/* The tables that describe a program and its commands. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/console/option.h"

enum {
    EXIT_ERROR = 2
};

#define ANY_NUMBER SIZE_MAX

typedef struct {
    void *globals;  /* what the program's options set */
    void *settings; /* what the command's options set */
    char **arguments;
    size_t argument_count;
    int exit_status; /* starts at 0; a command that succeeds may set another */
} Invocation;

typedef struct {
    const char *name;      /* one word, or two as in "watchlist add"; "" for the only command */
    const char *arguments; /* as help shows them, such as "ID FILE..."; may be NULL */
    const char *summary;   /* one line, without a full stop */
    const char *details;   /* ends the help, wrapped but for indented lines; may be NULL */
    size_t least_arguments;
    size_t most_arguments;
    const Option *options; /* may be NULL */
    const void *defaults;  /* the settings before any option; NULL for all zero */
    size_t settings_size;
    bool (*run)(Invocation *invocation, Error *error);
} Command;

typedef struct {
    const char *name;
    const char *summary;
    const char *details;            /* for the end of the program's help; may be NULL */
    const Option *options;          /* those of every command; may be NULL */
    const Command *const *commands; /* ends with NULL */
} Program;
