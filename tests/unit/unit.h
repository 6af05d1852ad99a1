/* cmocka, with the headers that it needs first. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* Stops the test where `condition` is false, in a way that static analysis can see. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s", #condition);                                                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        const double actual_value = (actual), expected_value = (expected);                         \
        if (!(fabs(actual_value - expected_value) <= (tolerance)))                                 \
            fail_msg("%s is %.9g, not %.9g", #actual, actual_value, expected_value);               \
    } while (0)
