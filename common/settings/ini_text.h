/* INI text through inih, with line numbers in errors and without its surprises: a value may be
 * longer than inih's lines, and an indented line is a line of its own and not a continuation. A
 * value is given without a trailing " #" or " ;" comment, and without quotes around it. */
#pragma once

#include "common/base/bytes.h"

enum {
    INI_LINE_LIMIT = 8192
};

typedef bool (*IniEntry)(void *context, const char *section, const char *key, const char *value,
                         Error *error);

/* Stops at the first error, which starts with "name:line". */
MUST_CHECK bool ini_read(Span text, const char *name, IniEntry entry, void *context, Error *error);
