/* Simulated telephone calls, which stand in for the repeat calls that a corpus lacks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/audio/file.h"
#include "common/base/error.h"
#include "common/base/rng.h"
#include "models/train/line/noise.h"

/* Sends 8 kHz samples, in place, through a call drawn from `rng`: room, background noise, handset,
 * level and codec. Timing is kept. `bank` may be NULL. Safe from any thread. */
MUST_CHECK bool line_simulate(const NoiseBank *bank, Rng *rng, int16_t *samples, size_t count,
                              Error *error);

/* The same, always with a strong echo or a loud noise. Such calls are rare, but a scorer that has
 * not met many takes their surroundings for part of the voice. */
MUST_CHECK bool line_simulate_harsh(const NoiseBank *bank, Rng *rng, int16_t *samples, size_t count,
                                    Error *error);

/* Plays `audio` at that speed, which moves its pitch and formants too. On success the caller frees
 * `out->samples`. */
MUST_CHECK bool line_change_speed(Audio audio, double speed, Audio *out, Error *error);
