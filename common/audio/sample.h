#pragma once

#include <math.h>
#include <stdint.h>

#define SAMPLE_FULL_SCALE 32768.0f

/* The nearest 16-bit sample to a finite value. */
static inline int16_t sample_round(float value)
{
    const float floored = value < INT16_MIN ? INT16_MIN : value;
    return (int16_t)lrintf(floored > INT16_MAX ? INT16_MAX : floored);
}
