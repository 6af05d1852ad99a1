#include "models/train/supervector/bands.h"

#include <math.h>

#include "models/base/memory.h"

enum {
    STATICS = 12,
    DELTAS = 6,
    POINTS = 64 /* at which a band's spectrum is sampled */
};
_Static_assert(STATICS + DELTAS + 2 == VIEW_DIMENSIONS, "with pitch and voicing");

typedef struct {
    double low_hz, high_hz;
    unsigned scale;
} Band;

static const Band BANDS[UBMS_MAX] = {
    {250, 3500, SCALE_MEL},
    {100, 2200, SCALE_LINEAR},
    {900, 3800, SCALE_LINEAR},
};

/* How far a point of `band` lies from the front end's first filter, in filters. */
static double filter_position(const FrontEndConfig *config, Band band, size_t point)
{
    const double low = scale_from_hz(band.scale, band.low_hz);
    const double high = scale_from_hz(band.scale, band.high_hz);
    const double hz = scale_to_hz(band.scale, low + (high - low) * (double)point / (POINTS - 1));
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
static float cepstrum_weight(const FrontEndConfig *config, Band band, size_t from, size_t to)
{
    double weight = 0;
    for (size_t point = 0; point < POINTS; point++)
        weight += cosine(from, filter_position(config, band, point), config->bands) *
                  cosine(to, (double)point, POINTS);
    return (float)weight;
}

void bands_view(const FrontEndPlan *plan, size_t band, View *view)
{
    *view = (View){0};
    for (size_t i = 0; i < plan->dimensions; i++) {
        const Feature feature = plan->config.features.items[i];
        if (feature.kind == SOURCE_CEPSTRUM && feature.derivative < 2) {
            for (size_t c = 0; c < (feature.derivative ? DELTAS : STATICS); c++)
                view->weights[feature.derivative * STATICS + c][i] =
                    cepstrum_weight(&plan->config, BANDS[band], feature.number, c);
        } else if (feature.kind >= SOURCE_PITCH && feature.derivative == 0) {
            view->weights[STATICS + DELTAS + (feature.kind == SOURCE_VOICING)][i] = 1;
        }
    }
}

bool bands_project(const FrontEndPlan *plan, size_t band, FrameSet frames, FrameSet *seen,
                   Error *error)
{
    View view;
    bands_view(plan, band, &view);
    *seen = (FrameSet){memory_new(frames.count + LANES, VIEW_STRIDE * sizeof(float), error),
                       frames.count, VIEW_STRIDE};
    for (size_t f = 0; seen->rows && f < frames.count; f += LANES)
        view_project(&view, plan, frames.rows + f * frames.stride, MIN(LANES, frames.count - f),
                     seen->rows + f * VIEW_STRIDE);
    return seen->rows != NULL;
}
