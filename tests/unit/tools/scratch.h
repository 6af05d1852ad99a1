/* A temporary working directory for each test, and files in it. */
#pragma once

#include <string.h>

#include "tests/unit/unit.h"

int scratch_enter(void **state);
int scratch_leave(void **state);

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* Makes the file's folders too. */
void scratch_write(const char *path, const char *text);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("'%s' does not contain '%s'", text, part);                                    \
    } while (0)
