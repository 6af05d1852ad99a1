/* Interleaved channels, cut at any byte, as the daemon's tracks: the caller's alone, or pairs of
 * the caller's and the far party's. Linear samples of any width become s16le. */
#pragma once

#include "common/audio/decoder.h"
#include "common/base/bytes.h"

enum {
    LAYOUT_MAX_CHANNELS = 8,
    LAYOUT_MAX_SAMPLE_BYTES = 8,
    LAYOUT_PIECE_BYTES = 16384 + 64
};

/* Set all but the last two, and check it. */
typedef struct {
    Encoding encoding; /* S16LE stands for all that are linear */
    uint32_t rate_hz;
    size_t sample_bytes;
    bool floating;
    size_t channels;
    size_t channel;     /* from 1; 0 if they must all be the same */
    size_t far_channel; /* 0 for none */
    uint8_t partial[LAYOUT_MAX_CHANNELS * LAYOUT_MAX_SAMPLE_BYTES];
    size_t partial_bytes;
} SampleLayout;

/* Room for the tracks of one piece. */
typedef struct {
    uint8_t bytes[2 * (LAYOUT_PIECE_BYTES + sizeof(((SampleLayout *)0)->partial))];
} TrackBuffer;

SampleLayout layout_of(Encoding encoding, uint32_t rate_hz, size_t channels);

/* With a far channel among two, it makes the other one the caller's. */
MUST_CHECK bool layout_check(SampleLayout *layout, Error *error);

/* Replaces `*piece`, of at most LAYOUT_PIECE_BYTES, with its tracks, which may lie in `buffer`. */
MUST_CHECK bool layout_split(SampleLayout *layout, Span *piece, TrackBuffer *buffer, Error *error);
