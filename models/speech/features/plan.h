/* The tables that a front end's settings imply: immutable, and shared by all of its streams. */
#pragma once

#include "common/base/error.h"
#include "models/simd/analysis.h"
#include "models/simd/spectrum.h"
#include "models/speech/features/config.h"
#include "models/speech/features/pitch.h"
#include "models/speech/gate/gate.h"

enum {
    FRAME_MAX_SAMPLES = 8 * FRAME_MAX_MS,
    BINS_MAX = FRAME_MAX_SAMPLES / 2 + 1
};

typedef struct {
    FrontEndConfig config;
    GateModel *gate;
    const SpectrumKernels *spectrum;
    const AnalysisKernels *analysis;
    size_t frame_samples;
    size_t hop_samples;
    size_t dimensions;
    size_t stride; /* floats in a row of features; those past `dimensions` are 0 */

    /* Each feature is a filter over time on one source. Only these sources are computed. */
    Feature sources[FEATURES_MAX];
    size_t source_count;
    size_t source_of[FEATURES_MAX];
    bool uses[SOURCE_KINDS];
    size_t cepstrum_count;                   /* up to the highest that is a source */
    float taps[3][4 * DELTA_MAX_FRAMES + 1]; /* by derivative */
    float centre_mask[FEATURES_MAX];
    float scale_mask[FEATURES_MAX];

    float window[FRAME_MAX_SAMPLES];
    FftPlan fft;
    BandRow bands[BANDS_MAX];
    float band_weights[2 * BINS_MAX];
    BandRow cosines[CEPSTRA_MAX];
    float cosine_weights[CEPSTRA_MAX][BANDS_MAX];
    PitchPlan pitch;
} FrontEndPlan;

/* Checks that the settings agree with each other. */
MUST_CHECK FrontEndPlan *front_end_plan_new(const FrontEndConfig *config, Span gate_weights,
                                            Error *error);

/* Takes NULL. */
void front_end_plan_free(FrontEndPlan *plan);

double front_end_seconds(const FrontEndPlan *plan, size_t frames);

/* Between hertz and a scale on which bands are evenly spaced. */
double scale_from_hz(unsigned scale, double hz);
double scale_to_hz(unsigned scale, double place);
