#pragma once

#include "common/audio/container.h"

/* Describes the WAV or RF64 file at `container->body_offset` by its format and data chunks alone.
 */
MUST_CHECK bool wav_describe(Source *source, Container *container, Error *error);
