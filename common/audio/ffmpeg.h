/* Runs the ffmpeg program on one file, with no shell. It may open no other file and no network. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"

typedef struct {
    pid_t pid; /* 0 unless it is running */
    int log_fd;
} Ffmpeg;

/* Decodes all of `input`, which can seek, to WAV on the pipe `*output`, which the caller closes.
 * `options` describe the input; they are NULL or end with NULL. */
MUST_CHECK bool ffmpeg_start(Ffmpeg *ffmpeg, int input, const char *const *options, int *output,
                             Error *error);

/* Once the output has ended: false if ffmpeg reported any error. Both take one that is zeroed. */
MUST_CHECK bool ffmpeg_finish(Ffmpeg *ffmpeg, Error *error);
void ffmpeg_stop(Ffmpeg *ffmpeg);
