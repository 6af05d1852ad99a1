/* Opens libsndfile on a container's view of a source. */
#pragma once

#include <sndfile.h>

#include "common/audio/container.h"

typedef struct {
    Source source;
    Container container;
    sf_count_t position;
} SndfileInput;

/* Safe from any thread. `input` must outlive the result, and stay where it is. */
MUST_CHECK SNDFILE *sndfile_open(SndfileInput *input, SF_INFO *info, Error *error);
