/* What a user says about an audio file. */
#pragma once

#include "common/audio/decoder.h"

typedef struct {
    unsigned channel; /* from 1; 0 takes a mono file, or one whose channels are identical */
    bool raw;         /* headerless, as the next two describe */
    Encoding encoding;
    uint32_t rate_hz;
    bool keep_rate; /* gives raw audio at its own rate, for a daemon to check and resample */
} AudioOptions;
