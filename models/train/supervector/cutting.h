/* The speech of a recording, or of a random piece of it, on its way into a gathering. */
#pragma once

#include "models/evidence/supervector/gathering.h"
#include "models/train/model/training.h"

/* Each adds its speech to `gathering` as a recording of its own, and its length to `*seconds`. */
MUST_CHECK bool cutting_gather_whole(const Training *training, Audio audio, Gathering *gathering,
                                     double *seconds, Error *error);

/* Of a speaker's pieces, numbered from 0, most go through a simulated line. */
MUST_CHECK bool cutting_gather_piece(const Training *training, Audio audio, size_t number, Rng *rng,
                                     Gathering *gathering, double *seconds, Error *error);
