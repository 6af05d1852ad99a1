#include "models/speech/features/pitch.h"

#include <math.h>

#include "common/audio/decoder.h"

static const double LOWEST_HZ = 62.5;
static const float OCTAVES_PER_CANDIDATE = 1.0F / 28;
enum {
    HARMONICS_TO_HZ = 1500
};

/* The window weakens long lags, which would pass low voices off as an octave higher. Making up for
 * all of that would favour noise instead. */
static double lag_gain(const float *window, size_t samples, size_t lag)
{
    double overlap = 0;
    double energy = 0;
    for (size_t i = 0; i < samples; i++) {
        energy += window[i] * window[i];
        overlap += i >= lag ? window[i] * window[i - lag] : 0;
    }
    return pow(fmax(overlap / energy, 0.1), -0.7);
}

void pitch_plan_init(PitchPlan *plan, size_t fft_size, const float *window, size_t window_samples)
{
    const size_t bins = fft_size * HARMONICS_TO_HZ / AUDIO_RATE_HZ + 1;
    for (size_t c = 0; c <= PITCH_CANDIDATES; c++) {
        const double hz = LOWEST_HZ * exp2((double)c * OCTAVES_PER_CANDIDATE);
        const double lag = c < PITCH_CANDIDATES ? AUDIO_RATE_HZ / hz : 0;
        const double gain = lag_gain(window, window_samples, (size_t)lround(lag));
        plan->rows[c] = (BandRow){0, bins, plan->weights[c]};
        for (size_t bin = 0; bin < bins; bin++) {
            const double fade = cos(M_PI / 2 * (double)bin / (double)bins);
            plan->weights[c][bin] =
                (float)(gain * fade * cos(2 * M_PI * lag * (double)bin / (double)fft_size));
        }
    }
}

void pitch_measure(const PitchPlan *plan, const SpectrumKernels *spectrum,
                   const AnalysisKernels *analysis, const Lanes *power, Lanes *pitch,
                   Lanes *voicing)
{
    Lanes magnitudes[PITCH_BINS_MAX];
    Lanes correlation[PITCH_CANDIDATES + 1];
    analysis->square_root(power, plan->rows[0].count, magnitudes);
    spectrum->weigh(plan->rows, PITCH_CANDIDATES + 1, magnitudes, correlation);
    analysis->peak(correlation, PITCH_CANDIDATES, pitch, voicing);
    for (size_t lane = 0; lane < LANES; lane++) {
        pitch->lane[lane] *= OCTAVES_PER_CANDIDATE;
        voicing->lane[lane] /= correlation[PITCH_CANDIDATES].lane[lane] + 1;
    }
}
