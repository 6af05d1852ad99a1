#include "models/evidence/supervector/normaliser.h"

#include <math.h>

#include "common/base/memory.h"

/* The cepstra of one derivative that are among the features, and the way to the bands and back. */
typedef struct {
    size_t count;
    size_t places[CEPSTRA_MAX];
    BandRow from_bands[CEPSTRA_MAX];
    BandRow to_bands[BANDS_MAX];
    float weights[BANDS_MAX][CEPSTRA_MAX];
} Cepstra;

struct Normaliser {
    const FrontEndPlan *plan;
    float floor_share;
    float spectral[FEATURES_MAX];
    Cepstra statics, deltas;
};

static void find_cepstra(const FrontEndPlan *plan, unsigned derivative, Cepstra *cepstra)
{
    for (size_t i = 0; i < plan->dimensions; i++) {
        const Feature feature = plan->config.features.items[i];
        if (feature.kind != SOURCE_CEPSTRUM || feature.derivative != derivative)
            continue;
        for (size_t b = 0; b < plan->config.bands; b++)
            cepstra->weights[b][cepstra->count] = plan->cosine_weights[feature.number][b];
        cepstra->from_bands[cepstra->count] = plan->cosines[feature.number];
        cepstra->places[cepstra->count++] = i;
    }
    for (size_t b = 0; b < plan->config.bands; b++)
        cepstra->to_bands[b] = (BandRow){0, cepstra->count, cepstra->weights[b]};
}

Normaliser *normaliser_new(const FrontEndPlan *plan, double floor_db, Error *error)
{
    Normaliser *normaliser = memory_new(1, sizeof *normaliser, error);
    if (!normaliser)
        return NULL;
    normaliser->plan = plan;
    normaliser->floor_share = (float)pow(10, -floor_db / 10);
    for (size_t i = 0; i < plan->dimensions; i++)
        normaliser->spectral[i] = feature_is_spectral(plan->config.features.items[i]);
    find_cepstra(plan, 0, &normaliser->statics);
    find_cepstra(plan, 1, &normaliser->deltas);
    return normaliser;
}

static void standardise(const Normaliser *normaliser, bool scaled, float *rows, size_t count)
{
    static const float NONE[FEATURES_MAX];
    float sums[FEATURES_MAX] = {0};
    float squares[FEATURES_MAX] = {0};
    Moments moments = {sums, squares, normaliser->spectral, scaled ? normaliser->spectral : NONE,
                       0};
    normaliser->plan->analysis->normalise(&moments, rows, count, normaliser->plan->stride);
}

static void to_bands(const FrontEndPlan *plan, const Cepstra *cepstra, const Lanes *features,
                     Lanes *bands)
{
    Lanes values[CEPSTRA_MAX];
    for (size_t c = 0; c < cepstra->count; c++)
        values[c] = features[cepstra->places[c]];
    plan->spectrum->weigh(cepstra->to_bands, plan->config.bands, values, bands);
}

static void from_bands(const FrontEndPlan *plan, const Cepstra *cepstra, const Lanes *bands,
                       Lanes *features)
{
    Lanes values[CEPSTRA_MAX];
    plan->spectrum->weigh(cepstra->from_bands, cepstra->count, bands, values);
    for (size_t c = 0; c < cepstra->count; c++)
        features[cepstra->places[c]] = values[c];
}

static void measure_floors(const Normaliser *normaliser, const float *rows, size_t count,
                           float *floors)
{
    const FrontEndPlan *plan = normaliser->plan;
    Lanes powers[BANDS_MAX] = {0};
    for (size_t first = 0; first < count; first += LANES) {
        Lanes features[FEATURES_MAX];
        Lanes levels[BANDS_MAX];
        plan->spectrum->from_rows(rows + first * plan->stride, plan->stride, plan->dimensions,
                                  features);
        to_bands(plan, &normaliser->statics, features, levels);
        plan->analysis->add_powers(levels, plan->config.bands, count - first, powers);
    }
    for (size_t b = 0; b < plan->config.bands; b++) {
        floors[b] = 0;
        for (size_t lane = 0; lane < LANES; lane++)
            floors[b] += powers[b].lane[lane] * normaliser->floor_share / (float)count;
    }
}

static void raise_floors(const Normaliser *normaliser, const float *floors, float *block)
{
    const FrontEndPlan *plan = normaliser->plan;
    Lanes features[FEATURES_MAX];
    Lanes levels[BANDS_MAX];
    Lanes slopes[BANDS_MAX];
    plan->spectrum->from_rows(block, plan->stride, plan->stride, features);
    to_bands(plan, &normaliser->statics, features, levels);
    to_bands(plan, &normaliser->deltas, features, slopes);
    plan->analysis->raise_floors(floors, plan->config.bands, levels, slopes);
    from_bands(plan, &normaliser->statics, levels, features);
    from_bands(plan, &normaliser->deltas, slopes, features);
    plan->spectrum->to_rows(features, plan->stride, block, plan->stride);
}

void normaliser_apply(const Normaliser *normaliser, Treatment treatment, float *rows, size_t count)
{
    standardise(normaliser, treatment == TREATMENT_LEVELLED, rows, count);
    if (treatment == TREATMENT_LEVELLED)
        return;
    float floors[BANDS_MAX];
    measure_floors(normaliser, rows, count, floors);
    for (size_t first = 0; first < count; first += LANES)
        raise_floors(normaliser, floors, rows + first * normaliser->plan->stride);
    standardise(normaliser, false, rows, count);
}
