/* Turns a stream of audio bytes, in chunks of any size, into the engine's 8 kHz samples. The
 * samples do not depend on the chunking, and 8 kHz s16le passes through unchanged. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    AUDIO_RATE_HZ = 8000,
    AUDIO_MAX_RATE_HZ = 192000,
    AUDIO_MAX_CHANNELS = 2
};

typedef enum {
    ENCODING_S16LE,
    ENCODING_ULAW,
    ENCODING_ALAW,
} Encoding;

typedef struct Decoder Decoder;

MUST_CHECK Decoder *decoder_new(Encoding encoding, uint32_t rate_hz, Error *error);

/* For channels that are interleaved, in the bytes and in the samples. Counts and capacities below
 * are then per channel, and only the first channel's format is judged. */
MUST_CHECK Decoder *decoder_new_interleaved(Encoding encoding, uint32_t rate_hz, size_t channels,
                                            Error *error);

/* Takes NULL. */
void decoder_free(Decoder *decoder);

/* Writes up to `capacity` samples and returns their count, advancing `*bytes` and `*size` past
 * what it used. Call it until it returns 0. At 8 kHz it never allocates; a resampler's queues
 * grow to about 100 KiB in its first moments, and hold back about 50 ms. */
MUST_CHECK size_t decoder_read(Decoder *decoder, const uint8_t **bytes, size_t *size,
                               int16_t *samples, size_t capacity);

/* At the end of the audio, gives what the resampler held back. Call it until it returns 0. */
MUST_CHECK size_t decoder_flush(Decoder *decoder, int16_t *samples, size_t capacity);

/* Whether the bytes so far are not audio in the declared encoding. They are judged before
 * resampling, which erases the signs, so whoever uses resampled audio must ask this. */
bool decoder_wrong_format(const Decoder *decoder);
