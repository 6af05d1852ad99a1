/* What a user says about an audio file. */
#pragma once

#include "common/audio/decoder.h"

enum {
    AUDIO_MAX_SECONDS = 4 * 3600
};

/* Where the caller is in a recording. Zero is the default. */
typedef struct {
    unsigned channel;     /* from 1; a file with copies of one channel needs none */
    unsigned far_channel; /* the other leg of the call */
    double start_seconds;
    double end_seconds;
} AudioPart;

typedef struct {
    AudioPart part;
    bool raw; /* headerless, as the next two describe */
    Encoding encoding;
    uint32_t rate_hz;
    bool keep_rate; /* gives the samples at the file's rate, for a daemon to check and resample */
} AudioOptions;
