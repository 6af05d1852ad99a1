#include "models/train/supervector/views.h"

#include <math.h>

#include "common/base/memory.h"

enum {
    STATICS = 12,
    DELTAS = 6,
    POINTS = 64 /* at which a band's spectrum is sampled */
};
_Static_assert(STATICS + DELTAS + 2 == VIEW_DIMENSIONS, "with pitch and voicing");

static const double LOW_HZ = 250;
static const double HIGH_HZ = 3500;

/* How far a point of the telephone band lies from the front end's first filter, in filters. */
static double filter_position(const FrontEndConfig *config, size_t point)
{
    const double low = scale_from_hz(SCALE_MEL, LOW_HZ);
    const double high = scale_from_hz(SCALE_MEL, HIGH_HZ);
    const double hz = scale_to_hz(SCALE_MEL, low + (high - low) * (double)point / (POINTS - 1));
    const double first = scale_from_hz(config->band_scale, config->low_hz);
    const double last = scale_from_hz(config->band_scale, config->high_hz);
    const double share = (scale_from_hz(config->band_scale, hz) - first) / (last - first);
    return MIN(MAX(share * (double)(config->bands + 1) - 1, 0), (double)config->bands - 1);
}

/* A row of the orthonormal cosine transform, between its samples too. */
static double cosine(size_t number, double position, size_t size)
{
    return sqrt((number ? 2.0 : 1.0) / (double)size) *
           cos(M_PI * (double)number * (position + 0.5) / (double)size);
}

/* Back from the front end's cepstrum `from` to the log spectrum, and on to the band's `to`. */
static float cepstrum_weight(const FrontEndConfig *config, size_t from, size_t to)
{
    double weight = 0;
    for (size_t point = 0; point < POINTS; point++)
        weight += cosine(from, filter_position(config, point), config->bands) *
                  cosine(to, (double)point, POINTS);
    return (float)weight;
}

void views_deviations(FrameSet frames, double *deviations)
{
    double means[FEATURES_MAX] = {0};
    double squares[FEATURES_MAX] = {0};
    for (size_t f = 0; f < frames.count; f++) {
        for (size_t d = 0; d < frames.stride; d++) {
            const double value = frames.rows[f * frames.stride + d];
            means[d] += value / (double)frames.count;
            squares[d] += value * value / (double)frames.count;
        }
    }
    for (size_t d = 0; d < frames.stride; d++)
        deviations[d] = sqrt(MAX(squares[d] - means[d] * means[d], 0));
}

/* Levelled cepstra make a spectrum only once they are back at their usual sizes. */
void views_fit(const FrontEndPlan *plan, const FrameSet samples[TREATMENTS], Treatment treatment,
               View *view)
{
    double sizes[FEATURES_MAX] = {0};
    views_deviations(samples[TREATMENT_FLOORED], sizes);
    *view = (View){0};
    for (size_t i = 0; i < plan->dimensions; i++) {
        const Feature feature = plan->config.features.items[i];
        const float size = treatment == TREATMENT_LEVELLED ? (float)sizes[i] : 1;
        if (feature.kind == SOURCE_CEPSTRUM && feature.derivative < 2) {
            for (size_t c = 0; c < (feature.derivative ? DELTAS : STATICS); c++)
                view->weights[(size_t)feature.derivative * STATICS + c][i] =
                    size * cepstrum_weight(&plan->config, feature.number, c);
        } else if (!feature_is_spectral(feature) && feature.derivative == 0) {
            view->weights[STATICS + DELTAS + (feature.kind == SOURCE_VOICING)][i] = 1;
        }
    }
}

bool views_project(const FrontEndPlan *plan, const FrameSet samples[TREATMENTS],
                   Treatment treatment, FrameSet *seen, Error *error)
{
    const FrameSet frames = samples[treatment];
    View view;
    views_fit(plan, samples, treatment, &view);
    *seen = (FrameSet){memory_new(frames.count + LANES, VIEW_STRIDE * sizeof(float), error),
                       frames.count, VIEW_STRIDE};
    for (size_t f = 0; seen->rows && f < frames.count; f += LANES)
        view_project(&view, plan, frames.rows + f * frames.stride, seen->rows + f * VIEW_STRIDE);
    return seen->rows != NULL;
}
