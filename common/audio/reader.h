/* Reads the caller's part of an audio file piece by piece. Headerless audio, WAV and AU are decoded
 * as they arrive on a pipe; floating-point audio and the other formats are decoded once the pipe
 * has ended. Errors start with the path. */
#pragma once

#include "common/audio/options.h"

/* The caller's samples at AUDIO_RATE_HZ, and those of the same moments on the far channel. */
typedef struct {
    int16_t *samples;
    int16_t *far; /* NULL unless it was asked for */
    size_t count;
} Legs;

typedef struct AudioReader AudioReader;

/* Waits for the header. `options` may be NULL; `path` must outlive the reader. */
MUST_CHECK AudioReader *audio_reader_open(const char *path, const AudioOptions *options,
                                          Error *error);

/* Takes NULL. */
void audio_reader_close(AudioReader *reader);

/* Gives the next samples, and possibly none; they last until the next read. It waits only when
 * audio_reader_awaited_fd names a descriptor that has no input. */
MUST_CHECK bool audio_reader_read(AudioReader *reader, Legs *piece, Error *error);

/* The descriptor on which the next read would wait, or -1. */
int audio_reader_awaited_fd(const AudioReader *reader);

bool audio_reader_ended(const AudioReader *reader);
