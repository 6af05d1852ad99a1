/* The speech of a recording, or of a random piece of it, on its way into frame statistics. */
#pragma once

#include "models/evidence/supervector/frame_stats.h"
#include "models/train/data/training.h"

/* Each adds its speech to `stats` as a recording of its own, and its length to `*seconds`. */
MUST_CHECK bool cutting_gather_whole(const Training *training, Audio audio, FrameStats *stats,
                                     double *seconds, Error *error);

/* Of a speaker's pieces, numbered from 0, most go through a simulated line. */
MUST_CHECK bool cutting_gather_piece(const Training *training, Audio audio, size_t number, Rng *rng,
                                     FrameStats *stats, double *seconds, Error *error);
