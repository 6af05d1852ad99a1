/* The front end's steps after the spectrum. Lanes hold consecutive frames; rows hold one frame
 * each, with a stride that is a multiple of LANES. */
#pragma once

#include <stddef.h>

#include "models/simd/isa.h"

enum {
    LPC_MAX_ORDER = 24
};

/* Running sums over rows, and which columns they normalise: a mask is 1 for yes and 0 for no. */
typedef struct {
    float *sums;
    float *squares;
    const float *centre_mask;
    const float *scale_mask;
    size_t count;
} Moments;

typedef struct {
    /* Cepstra 1 to `order` of each windowed frame's linear predictor, by Levinson-Durbin. */
    void (*lpc_cepstra)(const Lanes *frames, size_t length, size_t order, Lanes *cepstra);

    void (*square_root)(const Lanes *values, size_t count, Lanes *roots);

    /* The highest local maximum of each lane's curve, placed between points by a parabola. Without
     * a positive one, the height is 0 and the position is the middle. */
    void (*peak)(const Lanes *curve, size_t count, Lanes *position, Lanes *height);

    /* out.lane[t] = sum of taps[i] * series[t + i] */
    void (*filter)(const float *series, const float *taps, size_t tap_count, Lanes *out);

    /* Adds the rows to `moments`, then normalises them by all that it has seen. */
    void (*normalise)(Moments *moments, float *rows, size_t count, size_t stride);

    /* Adds e^levels[i] to powers[i], in the first `lanes` lanes. */
    void (*add_powers)(const Lanes *levels, size_t count, size_t lanes, Lanes *powers);

    /* levels[i] = log(e^levels[i] + floors[i]), with positive floors. Their slopes over time change
     * to match. */
    void (*raise_floors)(const float *floors, size_t count, Lanes *levels, Lanes *slopes);
} AnalysisKernels;

ISA_TABLES(AnalysisKernels, analysis_kernels)
