/* Pitch and voicing from the autocorrelation, taken as a cosine transform of the magnitude
 * spectrum. Magnitudes, unlike powers, keep one strong formant from posing as the pitch. */
#pragma once

#include "models/simd/analysis.h"
#include "models/simd/spectrum.h"

enum {
    PITCH_CANDIDATES = 80,
    PITCH_BINS_MAX = 97
};

typedef struct {
    BandRow rows[PITCH_CANDIDATES + 1]; /* the last is lag 0 */
    float weights[PITCH_CANDIDATES + 1][PITCH_BINS_MAX];
} PitchPlan;

void pitch_plan_init(PitchPlan *plan, size_t fft_size, const float *window, size_t window_samples);

/* `pitch` is in octaves above 62.5 Hz, and `voicing` runs from 0 to about 1. */
void pitch_measure(const PitchPlan *plan, const SpectrumKernels *spectrum,
                   const AnalysisKernels *analysis, const Lanes *power, Lanes *pitch,
                   Lanes *voicing);
