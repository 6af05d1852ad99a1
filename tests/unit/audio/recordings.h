/* Variants of one recording, made by sox, ffmpeg and libsndfile. Tests run in a temporary folder
 * that starts with in.wav, and other.wav in another voice. */
#pragma once

#include "common/audio/file.h"

#define FFMPEG "ffmpeg -nostdin -v error -y -i in.wav "

extern Audio original; /* the samples of in.wav */

void shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

Audio must_read(const char *path, const AudioOptions *options);

/* Frees both. */
void assert_same(Audio a, Audio b);

Audio read_piped(const char *path, const AudioOptions *options);

void assert_refused(const char *path, const AudioOptions *options, const char *words);

void hide_ffmpeg(bool hidden);

void patch(const char *path, const char *marker, size_t offset, uint32_t value, size_t size);

/* The original, times `gain`, with `last` as its last sample. */
void write_sndfile(const char *path, int format, float gain, float last);

/* For cmocka: they make and remove the folder. */
int set_up(void **state);
int tear_down(void **state);
