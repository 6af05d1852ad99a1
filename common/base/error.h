/* The one error convention: a function that can fail takes an Error last, and returns false or
 * NULL after writing a sentence into it that names the cause. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#define MUST_CHECK __attribute__((warn_unused_result))

typedef struct {
    char message[512];
} Error;

void error_format(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As error_format, within a function whose own parameters end in `format, ...`. */
#define ERROR_FORMAT_REST(error, format)                                                           \
    do {                                                                                           \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        vsnprintf((error)->message, sizeof(error)->message, format, rest);                         \
        va_end(rest);                                                                              \
    } while (0)

/* Puts "context: " in front of the message that `error` already holds. */
void error_add_context(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Both yield false, for `return error_set(...)`; as macros, so that static analysis sees it. */
#define error_set(...) (error_format(__VA_ARGS__), error_false())
#define error_wrap(...) (error_add_context(__VA_ARGS__), error_false())

static inline bool error_false(void)
{
    return false;
}
