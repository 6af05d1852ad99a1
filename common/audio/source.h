/* The bytes of a file or a pipe, readable at any offset. A pipe's are kept as they arrive. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

#define SOURCE_ALL UINT64_MAX

typedef struct {
    int fd;
    bool ended;    /* `size` is final */
    uint64_t size; /* bytes that can be read without waiting */
    uint8_t *kept; /* NULL for a regular file */
    size_t kept_capacity;
    int read_errno; /* of the first source_read that failed */
} Source;

/* "-" is standard input. Call source_close whether or not it succeeds. */
MUST_CHECK bool source_open(Source *source, const char *path, Error *error);
void source_close(Source *source);

/* Waits until there are `size` bytes, or the source has ended. */
MUST_CHECK bool source_fill(Source *source, uint64_t size, Error *error);

/* Copies what there is of a range, without waiting, and returns how much. */
size_t source_read(Source *source, uint64_t offset, void *bytes, size_t size);

/* Waits for a range and copies it, with zeros for any part past the end. */
MUST_CHECK bool source_peek(Source *source, uint64_t offset, void *bytes, size_t size,
                            Error *error);
