/* Samples on their way through a simulated call, at 8 kHz and on the scale of int16. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/audio/file.h"
#include "common/base/rng.h"

typedef struct {
    float *samples;
    size_t count;
} Signal;

static inline double amplitude_of_db(double db)
{
    return pow(10, db / 20);
}

static inline bool happens(Rng *rng, double probability)
{
    return rng_uniform(rng, 0, 1) < probability;
}

static inline int16_t clipped_sample(float value)
{
    return (int16_t)lrintf(value > INT16_MAX ? INT16_MAX : value < INT16_MIN ? INT16_MIN : value);
}

double signal_rms(Signal signal);

/* Silence stays silence. */
void signal_set_rms(Signal signal, double rms);

/* White noise, uniform between -1 and 1. */
void signal_fill_white(Rng *rng, Signal signal);

/* Adds a clip of at least two samples, played round and round at `speed` from sample `start`, which
 * is not its last. */
void signal_add_looped(Signal signal, Audio clip, size_t start, double speed);
