#include "common/base/sort.h"

#include <stdlib.h>

static int compare_descending(const void *left, const void *right)
{
    const float a = *(const float *)left;
    const float b = *(const float *)right;
    return (a < b) - (a > b);
}

void sort_descending(float *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_descending);
}
