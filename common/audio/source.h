/* The bytes of a file or a pipe, readable at any offset. A pipe's are kept in memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

#define SOURCE_ALL ((uint64_t)INT64_MAX)

typedef struct {
    int fd;             /* can seek */
    int pipe_fd;        /* -1 for a file */
    bool ended;         /* `size` is final */
    uint64_t size;      /* bytes that can be read without waiting */
    uint64_t discarded; /* from the start */
    int read_errno;     /* of the first source_read that failed */
} Source;

/* Takes over `fd`, which may be -1 with errno set. Call source_close whether or not it succeeds. */
MUST_CHECK bool source_open(Source *source, int fd, Error *error);
void source_close(Source *source);

/* Waits until there are `size` bytes, or the source has ended. */
MUST_CHECK bool source_fill(Source *source, uint64_t size, Error *error);

/* Copies what there is of a range, without waiting, and returns how much. */
size_t source_read(Source *source, uint64_t offset, void *bytes, size_t size);

/* Waits for a range and copies it, with zeros for any part past the end. */
MUST_CHECK bool source_peek(Source *source, uint64_t offset, void *bytes, size_t size,
                            Error *error);

/* Frees what a pipe gave before `offset`. */
void source_discard(Source *source, uint64_t offset);
