/* What the front end gives. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Frames of speech, the plan's stride apart. */
typedef struct {
    const float *rows;
    size_t count;
    bool first;       /* of their recording */
    const float *mel; /* their mel bands, MEL_STRIDE apart, if the plan has them */
} Frames;
