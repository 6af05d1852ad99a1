/* Whole files, in and out. Errors start with the path. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/error.h"

/* Reads a file or pipe of at most `limit_bytes`, and adds a NUL that `*size` does not count. The
 * caller frees the result. */
MUST_CHECK uint8_t *file_read(const char *path, size_t limit_bytes, size_t *size, Error *error);

/* Replaces `path`, or the file that it links to, durably and all at once; on failure what was there
 * is untouched. The umask applies to `mode`. */
MUST_CHECK bool file_replace(const char *path, const void *bytes, size_t size, mode_t mode,
                             Error *error);

/* Makes the file's name durable. On failure it sets errno. */
MUST_CHECK bool file_sync_parent(const char *path);
