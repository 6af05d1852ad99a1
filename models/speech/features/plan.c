#include "models/speech/features/plan.h"

#include <math.h>

#include "common/audio/decoder.h"
#include "common/base/memory.h"

static const double MEL_KNEE_HZ = 700;

static bool check_config(const FrontEndConfig *config, Error *error)
{
    if (config->features.count == 0)
        return error_set(error, "there are no features");
    if (config->hop_ms > config->frame_ms)
        return error_set(error, "hop_ms is longer than frame_ms");
    if (config->low_hz >= config->high_hz)
        return error_set(error, "low_hz is not below high_hz");
    for (size_t i = 0; i < config->features.count; i++) {
        const Feature feature = config->features.items[i];
        if (feature.kind == SOURCE_CEPSTRUM && feature.number >= config->bands)
            return error_set(error, "cep%u needs more than %zu bands", feature.number,
                             config->bands);
        if (feature.kind == SOURCE_LPCC && feature.number > config->lpc_order)
            return error_set(error, "lpcc%u is past lpc_order", feature.number);
    }
    return true;
}

static size_t find_or_add_source(FrontEndPlan *plan, Feature feature)
{
    for (size_t s = 0; s < plan->source_count; s++)
        if (plan->sources[s].kind == feature.kind && plan->sources[s].number == feature.number)
            return s;
    plan->uses[feature.kind] = true;
    plan->sources[plan->source_count] = feature;
    return plan->source_count++;
}

static void plan_features(FrontEndPlan *plan)
{
    for (size_t i = 0; i < plan->dimensions; i++) {
        const Feature feature = plan->config.features.items[i];
        const bool spectral = feature_is_spectral(feature);
        plan->source_of[i] = find_or_add_source(plan, feature);
        if (feature.kind == SOURCE_CEPSTRUM)
            plan->cepstrum_count = MAX(plan->cepstrum_count, feature.number + 1U);
        plan->centre_mask[i] = spectral && plan->config.normalise >= NORMALISE_MEAN;
        plan->scale_mask[i] = spectral && plan->config.normalise == NORMALISE_VARIANCE;
    }
}

/* A delta is the least-squares slope over its frames, and a double delta is that twice. */
static void plan_deltas(FrontEndPlan *plan)
{
    const size_t reach = plan->config.delta_frames;
    const float squares = (float)(reach * (reach + 1) * (2 * reach + 1)) / 3;
    plan->taps[0][0] = 1;
    for (size_t i = 0; i <= 2 * reach; i++)
        plan->taps[1][i] = ((float)i - (float)reach) / squares;
    for (size_t i = 0; i <= 2 * reach; i++)
        for (size_t j = 0; j <= 2 * reach; j++)
            plan->taps[2][i + j] += plan->taps[1][i] * plan->taps[1][j];
}

double scale_from_hz(unsigned scale, double hz)
{
    return scale == SCALE_MEL ? log1p(hz / MEL_KNEE_HZ) : hz;
}

double scale_to_hz(unsigned scale, double place)
{
    return scale == SCALE_MEL ? expm1(place) * MEL_KNEE_HZ : place;
}

/* The first `count` of the triangles, which are evenly spaced on the scale and reach to their
 * neighbours' centres. */
static bool plan_bands(const FrontEndConfig *config, size_t fft_size, size_t count, BandRow *rows,
                       float *weights, Error *error)
{
    const double low = scale_from_hz(config->band_scale, config->low_hz);
    const double step =
        (scale_from_hz(config->band_scale, config->high_hz) - low) / (double)(config->bands + 1);
    for (size_t b = 0; b < count; b++) {
        BandRow *row = &rows[b];
        row->weights = weights;
        for (size_t bin = 0; bin <= fft_size / 2; bin++) {
            const double hz = (double)(bin * AUDIO_RATE_HZ) / (double)fft_size;
            const double weight =
                1 - fabs((scale_from_hz(config->band_scale, hz) - low) / step - (double)(b + 1));
            if (weight <= 0)
                continue;
            row->first = bin - row->count++;
            *weights++ = (float)weight;
        }
        if (row->count == 0)
            return error_set(error, "%zu bands are too narrow for frames of %zu ms", config->bands,
                             config->frame_ms);
    }
    return true;
}

/* The orthonormal cosine transform. */
static void plan_cosines(FrontEndPlan *plan)
{
    const double bands = (double)plan->config.bands;
    for (size_t c = 0; c < CEPSTRA_MAX; c++) {
        plan->cosines[c] = (BandRow){0, plan->config.bands, plan->cosine_weights[c]};
        for (size_t b = 0; b < plan->config.bands; b++)
            plan->cosine_weights[c][b] = (float)(sqrt((c ? 2 : 1) / bands) *
                                                 cos(M_PI * (double)c * ((double)b + 0.5) / bands));
    }
}

static void plan_spectrum(FrontEndPlan *plan)
{
    size_t size = LANES;
    while (size < plan->frame_samples)
        size *= 2;
    fft_plan_init(&plan->fft, size);
    for (size_t i = 0; i < plan->frame_samples; i++)
        plan->window[i] =
            (float)(0.54 - 0.46 * cos(2 * M_PI * (double)i / (double)(plan->frame_samples - 1)));
}

FrontEndPlan *front_end_plan_new(const FrontEndConfig *config, Span gate_weights, Error *error)
{
    FrontEndPlan *plan = check_config(config, error) ? memory_new(1, sizeof *plan, error) : NULL;
    if (!plan)
        return NULL;
    plan->config = *config;
    plan->spectrum = spectrum_kernels(isa_best());
    plan->analysis = analysis_kernels(isa_best());
    plan->frame_samples = config->frame_ms * AUDIO_RATE_HZ / 1000;
    plan->hop_samples = config->hop_ms * AUDIO_RATE_HZ / 1000;
    plan->dimensions = config->features.count;
    plan->stride = ROUND_UP(plan->dimensions, LANES);
    plan_features(plan);
    plan_deltas(plan);
    plan_spectrum(plan);
    plan_cosines(plan);
    pitch_plan_init(&plan->pitch, plan->fft.size, plan->window, plan->frame_samples);
    if (plan_bands(config, plan->fft.size, config->bands, plan->bands, plan->band_weights, error) &&
        (plan->gate = gate_model_new(gate_weights, error)))
        return plan;
    front_end_plan_free(plan);
    return NULL;
}

bool front_end_plan_add_mel(FrontEndPlan *plan, Error *error)
{
    static const FrontEndConfig KALDI = {.frame_ms = 25,
                                         .hop_ms = 10,
                                         .bands = 80,
                                         .band_scale = SCALE_MEL,
                                         .low_hz = 20,
                                         .high_hz = 8000};
    if (plan->config.hop_ms != KALDI.hop_ms || plan->config.frame_ms < KALDI.frame_ms)
        return error_set(error, "a network needs frames of at least %zu ms, every %zu ms",
                         KALDI.frame_ms, KALDI.hop_ms);
    MelPlan *mel = plan->mel = memory_new(1, sizeof *mel, error);
    if (!mel)
        return false;
    fft_plan_init(&mel->fft, MEL_FFT_SIZE);
    for (size_t i = 0; i < MEL_FRAME_SAMPLES; i++)
        mel->window[i] =
            (float)pow(0.5 - 0.5 * cos(2 * M_PI * (double)i / (MEL_FRAME_SAMPLES - 1)), 0.85);
    return plan_bands(&KALDI, MEL_FFT_SIZE, MEL_BANDS, mel->bands, mel->band_weights, error);
}

void front_end_plan_free(FrontEndPlan *plan)
{
    if (!plan)
        return;
    gate_model_free(plan->gate);
    free(plan->mel);
    free(plan);
}

double front_end_seconds(const FrontEndPlan *plan, size_t frames)
{
    return (double)(frames * plan->hop_samples) / AUDIO_RATE_HZ;
}
