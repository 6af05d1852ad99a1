#include "common/base/error.h"

void error_format(Error *error, const char *format, ...)
{
    ERROR_FORMAT_REST(error, format);
}

void error_add_context(Error *error, const char *format, ...)
{
    const Error cause = *error;
    Error context;
    ERROR_FORMAT_REST(&context, format);
    error_format(error, "%.*s: %s", (int)sizeof context / 2 - 1, context.message, cause.message);
}
