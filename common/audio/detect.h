#pragma once

#include "common/audio/container.h"
#include "common/audio/options.h"

/* On success the source holds all that libsndfile needs to open it. */
MUST_CHECK bool container_detect(Source *source, const AudioOptions *options, Container *container,
                                 Error *error);
