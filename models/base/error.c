#include "models/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_add_context(Error *error, const char *format, ...)
{
    const Error cause = *error;
    char context[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_format(error, "%s: %s", context, cause.message);
}
