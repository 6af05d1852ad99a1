#pragma once

#include <math.h>
#include <stdint.h>

#define SAMPLE_FULL_SCALE 32768.0f

/* The nearest 16-bit sample to a finite value. Unlike lrintf, the sum vectorises. */
static inline int16_t sample_round(float value)
{
    const float rounder = 0x1.8p23F; /* adding it leaves no fraction */
    const float floored = value < INT16_MIN ? INT16_MIN : value;
    return (int16_t)((floored > INT16_MAX ? INT16_MAX : floored) + rounder - rounder);
}
