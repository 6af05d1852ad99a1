/* The linear parts of a simulated call. Both work in place and add no delay. */
#pragma once

#include "common/base/error.h"
#include "common/base/rng.h"
#include "models/train/line/signal.h"

/* The echo of a room, from a car to a hall, with the handset near or far. */
MUST_CHECK bool filter_room(Rng *rng, Signal signal, double echo_db, Error *error);

/* An uneven microphone, and the band limits of the network. */
MUST_CHECK bool filter_handset(Rng *rng, Signal signal, Error *error);

/* Random peaks and valleys, from broad to narrow. */
MUST_CHECK bool filter_colour(Rng *rng, Signal signal, Error *error);
