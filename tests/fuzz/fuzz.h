/* What the fuzz targets share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "common/base/bytes.h"
#include "common/base/file.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define insist(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                        \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* A file that seeds.py has left in the working directory. It is never freed. */
static inline Span fuzz_read(const char *name)
{
    Span file;
    file.bytes = file_read(name, 1 << 24, &file.size, &(Error){0});
    insist(file.bytes);
    return file;
}

static inline void fuzz_write(const char *name, Span bytes)
{
    FILE *file = fopen(name, "wb");
    insist(file && fwrite(bytes.bytes, 1, bytes.size, file) == bytes.size && fclose(file) == 0);
}
