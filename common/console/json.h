/* JSON for other programs to read. */
#pragma once

#include <jansson.h>

#include "common/base/error.h"

/* Prints `value` on one line of standard output, and releases it. NULL, which is how Jansson says
 * that memory ran out, is an error. */
MUST_CHECK bool json_print_line(json_t *value, Error *error);
