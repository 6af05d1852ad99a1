/* A private file that appears whole or not at all, and never replaces another. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "common/base/error.h"

typedef struct {
    const char *path;
    char partial_path[PATH_MAX];
    FILE *stream;
} NewFile;

/* Call new_file_close whether or not it succeeds. */
MUST_CHECK bool new_file_open(NewFile *file, const char *path, Error *error);

/* Reports any failure to write to the stream. */
MUST_CHECK bool new_file_commit(NewFile *file, Error *error);

/* Takes a zeroed one. */
void new_file_close(NewFile *file);
