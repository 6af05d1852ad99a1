/* Short-time spectra of LANES frames at once, one frame to a lane. In that layout every butterfly
 * of the transform is a plain vector operation, which is several times faster than transforming
 * the frames one by one with a library. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/simd/isa.h"

enum {
    FFT_MAX_SIZE = 1024
};

/* The tables of a real transform; immutable once made. */
typedef struct {
    size_t size; /* a power of two from 16 to FFT_MAX_SIZE */
    float cosine[FFT_MAX_SIZE];
    float sine[FFT_MAX_SIZE];
    uint16_t reversed[FFT_MAX_SIZE / 2];
} FftPlan;

void fft_plan_init(FftPlan *plan, size_t size);

/* A row of a banded matrix, such as a filter or a cosine: `count` weights from input `first`. */
typedef struct {
    size_t first;
    size_t count;
    const float *weights;
} BandRow;

typedef struct {
    /* Cuts LANES frames of `length` samples, `hop` apart, and removes each one's mean. It reads
     * `length` rounded up to LANES of each. `power` gets each frame's mean square. */
    void (*cut)(const int16_t *samples, size_t hop, size_t length, Lanes *frames, Lanes *power);

    /* out[i] = (in[i] - pre_emphasis * in[i - 1]) * window[i]; `out` may be `in`. */
    void (*taper)(const Lanes *in, size_t length, float pre_emphasis, const float *window,
                  Lanes *out);

    /* The size / 2 + 1 squared magnitudes of `length` samples padded with zeros. */
    void (*power)(const FftPlan *plan, const Lanes *frames, size_t length, Lanes *power);

    /* out[r] = rows[r] . in */
    void (*weigh)(const BandRow *rows, size_t row_count, const Lanes *in, Lanes *out);

    /* values[i] = log(values[i] + floor), with a positive floor for each lane. */
    void (*log)(Lanes *values, size_t count, const Lanes *floor);

    /* Writes value i of lane l to rows[l * stride + i], for `count` rounded up to LANES. */
    void (*to_rows)(const Lanes *values, size_t count, float *rows, size_t stride);

    /* The inverse of to_rows. */
    void (*from_rows)(const float *rows, size_t stride, size_t count, Lanes *values);
} SpectrumKernels;

ISA_TABLES(SpectrumKernels, spectrum_kernels)
