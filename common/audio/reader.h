/* Reads an audio file piece by piece, giving the samples that audio_read would. Headerless audio,
 * WAV and AU are decoded as they arrive on a pipe; floating-point audio and the other formats are
 * decoded once the pipe has ended. Errors start with the path. */
#pragma once

#include "common/audio/options.h"

enum {
    AUDIO_MAX_HOURS = 4
};

typedef struct AudioReader AudioReader;

/* Waits for the header. `options` may be NULL; `path` must outlive the reader. */
MUST_CHECK AudioReader *audio_reader_open(const char *path, const AudioOptions *options,
                                          Error *error);

/* Takes NULL. */
void audio_reader_close(AudioReader *reader);

/* Gives up to `capacity` mono samples at AUDIO_RATE_HZ, and possibly none. It waits only when
 * audio_reader_awaited_fd names a descriptor that has no input. */
MUST_CHECK bool audio_reader_read(AudioReader *reader, int16_t *samples, size_t capacity,
                                  size_t *count, Error *error);

/* The descriptor on which the next read would wait, or -1. */
int audio_reader_awaited_fd(const AudioReader *reader);

bool audio_reader_ended(const AudioReader *reader);
