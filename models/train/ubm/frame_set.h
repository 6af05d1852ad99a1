#pragma once

#include <stddef.h>

/* Frames held in memory, in random order, so that any first few are a fair sample. */
typedef struct {
    float *rows;
    size_t count;
    size_t stride; /* a multiple of LANES */
} FrameSet;
