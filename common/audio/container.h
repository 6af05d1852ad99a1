/* Chooses a file's decoder by its first bytes or, if it has no header, by its extension. For the
 * formats that can be decoded as they arrive, it also finds where the audio lies. */
#pragma once

#include "common/audio/options.h"
#include "common/audio/source.h"

typedef enum {
    DECODE_WITH_FFMPEG,
    DECODE_WITH_SNDFILE,
    DECODE_WITH_MPG123,
} DecodeWith;

typedef struct {
    DecodeWith decoder;
    bool recognised;
    uint64_t start; /* of the file proper, after any tags and padding */
    bool too_long;  /* the audio may go on beyond `end` */
    uint64_t end;   /* of the audio; on a pipe, an upper bound */

    /* Audio in equal blocks is decoded as they arrive. With 0 here, all of it is needed first. */
    uint32_t block_bytes;
    uint32_t block_frames;
    uint64_t audio_start;
    uint64_t next_file; /* where a WAV file says that it ends */

    /* Streaming writers cannot know the audio's length, so libsndfile reads this in its place. */
    uint32_t length;
    uint64_t length_offset; /* 0 for none */
    bool rf64;

    /* For mono audio without a header. */
    int raw_format; /* libsndfile's */
    uint32_t raw_rate_hz;
    const char *const *ffmpeg_options; /* ends with NULL */
} Container;

/* On success the source holds all that libsndfile needs to open it. */
MUST_CHECK bool container_detect(Source *source, const char *path, const AudioOptions *options,
                                 Container *container, Error *error);
