/* Simulated telephone calls, which stand in for the repeat calls that a corpus lacks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/audio/file.h"
#include "models/base/error.h"
#include "models/base/rng.h"
#include "models/train/line/noise.h"

/* Sends 8 kHz samples, in place, through a call drawn from `rng`: room, background noise, handset,
 * level and codec. Timing is kept. `bank` may be NULL. Safe from any thread. */
MUST_CHECK bool line_simulate(const NoiseBank *bank, Rng *rng, int16_t *samples, size_t count,
                              Error *error);
