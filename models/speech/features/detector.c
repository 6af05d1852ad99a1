#include "models/speech/features/detector.h"

#include <math.h>

#include "common/base/memory.h"

/* Digital silence says nothing about the line's noise, and is never speech. */
static const float SILENCE_DB = 3;
static const double LOUD_SHARE = 0.05;
static const double ABOVE_NOISE_SHARE = 0.88;
static const double LEAST_SPEECH_SHARE = 0.4;
enum {
    EM_ITERATIONS = 8
};

typedef struct {
    double weight, mean, variance;
} Mode;

void detector_add(Detector *detector, float level_db)
{
    if (level_db < SILENCE_DB)
        return;
    /* Sharing a frame between two bins lets the threshold follow the level smoothly. */
    const size_t bin = MIN((size_t)level_db, LEVEL_BINS - 2);
    const float above = level_db - (float)bin;
    detector->histogram[bin] += 1 - above;
    detector->histogram[bin + 1] += above;
    detector->frames++;
}

/* The level that `share` of the frames exceed. */
static double level_exceeded(const Detector *detector, double share)
{
    double wanted = share * (double)detector->frames;
    for (size_t bin = LEVEL_BINS; bin-- > 0;) {
        if (detector->histogram[bin] > wanted)
            return (double)bin + 0.5 - wanted / detector->histogram[bin];
        wanted -= detector->histogram[bin];
    }
    return 0;
}

/* The log odds of the loud mode against the quiet one, a quadratic in the level. */
typedef struct {
    double constant, linear, square;
} Odds;

static Odds odds_of(const Mode modes[2])
{
    Odds odds = {0};
    for (int m = 0; m < 2; m++) {
        const double precision = (m ? 1 : -1) / modes[m].variance;
        odds.constant += (m ? 1 : -1) * log(modes[m].weight / sqrt(modes[m].variance)) -
                         precision * modes[m].mean * modes[m].mean / 2;
        odds.linear += precision * modes[m].mean;
        odds.square -= precision / 2;
    }
    return odds;
}

static double odds_at(Odds odds, double level_db)
{
    return odds.constant + level_db * (odds.linear + level_db * odds.square);
}

static void refit_modes(const Detector *detector, Mode modes[2])
{
    const Odds odds = odds_of(modes);
    Mode sums[2] = {{1e-6, 0, 0}, {1e-6, 0, 0}};
    for (size_t bin = 0; bin < LEVEL_BINS; bin++) {
        if (detector->histogram[bin] == 0)
            continue;
        const double level = (double)bin;
        const double quiet = 1 / (1 + expf((float)MIN(odds_at(odds, level), 50)));
        for (int m = 0; m < 2; m++) {
            const double weight = detector->histogram[bin] * (m ? 1 - quiet : quiet);
            sums[m].weight += weight;
            sums[m].mean += weight * level;
            sums[m].variance += weight * level * level;
        }
    }
    for (int m = 0; m < 2; m++) {
        const double mean = sums[m].mean / sums[m].weight;
        const double variance = sums[m].variance / sums[m].weight - mean * mean;
        modes[m] = (Mode){sums[m].weight, mean, MAX(variance, 1)};
    }
}

/* Where, between their means, a mixture of two Gaussians turns from the quiet to the loud one. */
static double bi_gaussian_threshold(const Detector *detector)
{
    const double quiet = level_exceeded(detector, 0.85);
    const double loud = level_exceeded(detector, 0.25);
    const double variance = MAX((loud - quiet) * (loud - quiet) / 9, 1);
    Mode modes[2] = {{1, quiet, variance}, {1, loud, variance}};
    for (int i = 0; i < EM_ITERATIONS; i++)
        refit_modes(detector, modes);

    const Odds odds = odds_of(modes);
    double low = modes[0].mean;
    double high = modes[1].mean;
    while (high - low > 0.01) {
        const double middle = (low + high) / 2;
        *(odds_at(odds, middle) > 0 ? &high : &low) = middle;
    }
    return high;
}

/* A fixed range below the loud frames, raised above the noise floor: noisy pauses would make two
 * callers with the same noise sound alike. */
static double loudness_threshold(const Detector *detector, const FrontEndConfig *config)
{
    const double near_loudest = level_exceeded(detector, LOUD_SHARE) - config->loudness_range_db;
    if (config->noise_margin_db == 0)
        return near_loudest;
    const double above_noise =
        level_exceeded(detector, ABOVE_NOISE_SHARE) + config->noise_margin_db;
    return fmax(near_loudest, fmin(above_noise, level_exceeded(detector, LEAST_SPEECH_SHARE)));
}

float detector_threshold_db(Detector *detector, const FrontEndConfig *config)
{
    if (detector->frames > detector->fitted_frames + detector->fitted_frames / 8) {
        detector->fitted_frames = detector->frames;
        detector->threshold_db =
            (float)(config->detector == DETECT_BI_GAUSSIAN ? bi_gaussian_threshold(detector)
                                                           : loudness_threshold(detector, config));
    }
    return MAX(detector->threshold_db, SILENCE_DB);
}
