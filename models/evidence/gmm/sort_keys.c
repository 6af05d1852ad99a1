#include "models/evidence/gmm/sort_keys.h"

void sort_keys_apply(const SortKeys *keys, const float *vector, size_t dimensions, float *values)
{
    for (size_t k = 0; k < keys->count; k++) {
        double sum = 0;
        for (size_t d = 0; d < dimensions; d++)
            sum += (double)keys->weights[k][d] * vector[d];
        values[k] = (float)sum;
    }
}

void sort_keys_write(const SortKeys *keys, size_t dimensions, Writer *writer)
{
    write_u32(writer, keys->count);
    for (size_t k = 0; k < keys->count; k++)
        write_floats(writer, keys->weights[k], dimensions);
}

void sort_keys_read(SortKeys *keys, size_t dimensions, Reader *reader)
{
    keys->count = read_u32(reader, 0, SORT_KEYS_MAX);
    for (size_t k = 0; k < keys->count; k++)
        read_floats(reader, keys->weights[k], dimensions, -1e5F, 1e5F);
}
