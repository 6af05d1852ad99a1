/* Sorting of scores. */
#pragma once

#include <stddef.h>

/* None may be NaN. */
void sort_descending(float *values, size_t count);
