/* A file's frames, with all channels and at its own rate. libsndfile decodes the common formats and
 * mpg123 MP3, of which libsndfile reads only as much as it estimates. ffmpeg gets all that they
 * cannot open, and turns it into a stream of WAV. A file is read whole, or there is an error. */
#pragma once

#include <sndfile.h>

#include "common/audio/container.h"
#include "common/audio/ffmpeg.h"
#include "common/audio/mp3.h"

typedef struct {
    SF_INFO info;   /* the rate and the channels */
    float gain;     /* to the scale of 16 bits */
    uint64_t count; /* so far */
    bool ended;

    Source source;
    Container container;
    sf_count_t position; /* the decoder's, from the container's start */
    SNDFILE *file;
    mpg123_handle *mp3;
    Ffmpeg ffmpeg;
} Frames;

/* `frames` starts zeroed, and stays where it is. Call frames_close whether or not it succeeds. */
MUST_CHECK bool frames_open(Frames *frames, const char *path, const AudioOptions *options,
                            Error *error);
void frames_close(Frames *frames);

/* Gives up to `most` interleaved frames, and possibly none. For mono, `most` must be even. */
MUST_CHECK bool frames_read(Frames *frames, float *samples, size_t most, size_t *count,
                            Error *error);

/* Whether the next read would wait for the source's pipe. */
bool frames_need_input(const Frames *frames);
