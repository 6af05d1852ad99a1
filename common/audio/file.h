/* Audio files, as call recorders save them. */
#pragma once

#include "common/audio/reader.h"

/* Mono samples at AUDIO_RATE_HZ. */
typedef struct {
    int16_t *samples;
    size_t count;
} Audio;

/* Reads all of `path`, or of standard input for "-"; safe from any thread. `options` may be NULL.
 * Errors start with the path. On success the caller frees `audio->samples`. */
MUST_CHECK bool audio_read(const char *path, const AudioOptions *options, Audio *audio,
                           Error *error);

/* The same, with the far channel if the options name one. It is in the allocation of `samples`. */
MUST_CHECK bool audio_read_legs(const char *path, const AudioOptions *options, Legs *legs,
                                Error *error);
