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
    BINS_MAX = FRAME_MAX_SAMPLES / 2 + 1,
    MEL_BANDS = 60,
    MEL_STRIDE = 64, /* floats in a row of them */
    MEL_FRAME_SAMPLES = 200,
    MEL_FFT_SIZE = 256
};

/* Kaldi's log mel filterbank, which speaker networks are trained on: 80 bands from 20 Hz to 8 kHz,
 * of a 25 ms Povey window every 10 ms. Only the lowest 60 lie within a telephone's 4 kHz. A
 * 256-point transform at 8 kHz has the bins of Kaldi's 512 points at 16 kHz, so nothing is
 * resampled. The two differ by a gain in each band, which goes with the band's mean. */
typedef struct {
    float window[MEL_FRAME_SAMPLES];
    FftPlan fft;
    BandRow bands[MEL_BANDS];
    float band_weights[MEL_FFT_SIZE + 2];
} MelPlan;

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
    MelPlan *mel; /* NULL unless the model has a network */
} FrontEndPlan;

/* Checks that the settings agree with each other. */
MUST_CHECK FrontEndPlan *front_end_plan_new(const FrontEndConfig *config, Span gate_weights,
                                            Error *error);

/* Has frames carry the mel bands too. Fails unless its frames can be Kaldi's. */
MUST_CHECK bool front_end_plan_add_mel(FrontEndPlan *plan, Error *error);

/* Takes NULL. */
void front_end_plan_free(FrontEndPlan *plan);

double front_end_seconds(const FrontEndPlan *plan, size_t frames);

/* Between hertz and a scale on which bands are evenly spaced. */
double scale_from_hz(unsigned scale, double hz);
double scale_to_hz(unsigned scale, double place);
