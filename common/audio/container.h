/* Recognises an audio file and works out what libsndfile is shown of it: a header that we built,
 * then one range of the source. That mends streaming headers, lets a pipe be decoded as it
 * arrives, and keeps unknown bytes away from the parsers, which run as a file is opened. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/audio/source.h"

#define CONVERSION_ADVICE "convert it with: ffmpeg -i FILE -c:a pcm_s16le OUT.wav"

enum {
    CONTAINER_HEADER_BYTES = 160
};

typedef struct {
    uint8_t header[CONTAINER_HEADER_BYTES];
    size_t header_size;
    uint64_t body_offset;
    uint64_t body_size; /* on a pipe, an upper bound */

    /* A body of equal blocks is decoded as they arrive. With 0 here, all of it is needed first. */
    uint32_t block_bytes;
    uint32_t block_frames;
    uint64_t frame_limit; /* where the last block's padding starts, or 0 */

    int raw_format; /* libsndfile's, for mono audio without a header; otherwise 0 */
    uint32_t raw_rate_hz;
} Container;

/* Sets the body, once its offset and blocks are known. A `declared_size` of 0, or one past the
 * end, means all that follows. */
MUST_CHECK bool container_set_body(Container *container, Source *source, uint64_t declared_size,
                                   Error *error);

/* The frames that can be decoded from the source's bytes so far. */
uint64_t container_frames_ready(const Container *container, const Source *source);
