/* MP3, by mpg123. */
#pragma once

#include <mpg123.h>

#include "common/base/error.h"

/* NULL if `read` does not give MP3. Free it with mpg123_delete. */
MUST_CHECK mpg123_handle *mp3_open(ssize_t (*read)(void *context, void *bytes, size_t size),
                                   void *context, int *rate_hz, int *channels);

/* Gives up to `most` interleaved frames, and none at the end. False if the file is damaged. */
MUST_CHECK bool mp3_read(mpg123_handle *mp3, float *samples, size_t most, size_t *count);
