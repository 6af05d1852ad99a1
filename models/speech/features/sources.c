#include "models/speech/features/sources.h"

#include <math.h>

#include "common/base/memory.h"

/* A power below the rounding noise of 16-bit samples, added before every logarithm. */
static const Lanes FLOOR = {{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};

static const float KALDI_PRE_EMPHASIS = 0.97F;

typedef struct {
    Lanes cepstra[CEPSTRA_MAX];
    Lanes lpcc[LPC_MAX_ORDER];
    Lanes single[SOURCE_KINDS]; /* the kinds that have one value */
} Measures;

size_t sources_span_samples(const FrontEndPlan *plan)
{
    return (LANES - 1) * plan->hop_samples + ROUND_UP(plan->frame_samples, LANES);
}

static void measure_cepstra(const FrontEndPlan *plan, const Lanes *power, Lanes *cepstra)
{
    Lanes log_bands[BANDS_MAX];
    plan->spectrum->weigh(plan->bands, plan->config.bands, power, log_bands);
    plan->spectrum->log(log_bands, plan->config.bands, &FLOOR);
    plan->spectrum->weigh(plan->cosines, plan->cepstrum_count, log_bands, cepstra);
}

static void measure_spectrum(const FrontEndPlan *plan, const Lanes *frames, Measures *measures)
{
    const bool periodicity = plan->uses[SOURCE_PITCH] || plan->uses[SOURCE_VOICING];
    if (!periodicity && !plan->uses[SOURCE_CEPSTRUM])
        return;
    Lanes power[BINS_MAX];
    plan->spectrum->power(&plan->fft, frames, plan->frame_samples, power);
    if (plan->uses[SOURCE_CEPSTRUM])
        measure_cepstra(plan, power, measures->cepstra);
    if (periodicity)
        pitch_measure(&plan->pitch, plan->spectrum, plan->analysis, power,
                      &measures->single[SOURCE_PITCH], &measures->single[SOURCE_VOICING]);
}

static void pick_sources(const FrontEndPlan *plan, const Measures *measures, Lanes *sources)
{
    for (size_t s = 0; s < plan->source_count; s++) {
        const Feature source = plan->sources[s];
        if (source.kind == SOURCE_CEPSTRUM)
            sources[s] = measures->cepstra[source.number];
        else if (source.kind == SOURCE_LPCC)
            sources[s] = measures->lpcc[source.number - 1];
        else
            sources[s] = measures->single[source.kind];
    }
}

void sources_measure(const FrontEndPlan *plan, const int16_t *samples, Lanes *sources,
                     Lanes *levels_db)
{
    Lanes frames[FRAME_MAX_SAMPLES];
    Measures measures;
    Lanes *energy = &measures.single[SOURCE_ENERGY];
    plan->spectrum->cut(samples, plan->hop_samples, plan->frame_samples, frames, energy);
    plan->spectrum->log(energy, 1, &FLOOR);
    for (size_t lane = 0; lane < LANES; lane++)
        levels_db->lane[lane] = energy->lane[lane] * (float)(10 / M_LN10);

    plan->spectrum->taper(frames, plan->frame_samples, (float)plan->config.pre_emphasis,
                          plan->window, frames);
    measure_spectrum(plan, frames, &measures);
    if (plan->uses[SOURCE_LPCC])
        plan->analysis->lpc_cepstra(frames, plan->frame_samples, plan->config.lpc_order,
                                    measures.lpcc);
    pick_sources(plan, &measures, sources);
}

void sources_measure_mel(const FrontEndPlan *plan, const int16_t *samples, float *rows)
{
    const MelPlan *mel = plan->mel;
    Lanes frames[ROUND_UP(MEL_FRAME_SAMPLES, LANES)];
    Lanes power[MEL_FFT_SIZE / 2 + 1];
    Lanes bands[MEL_STRIDE] = {0};
    plan->spectrum->cut(samples, plan->hop_samples, MEL_FRAME_SAMPLES, frames, power);
    plan->spectrum->taper(frames, MEL_FRAME_SAMPLES, KALDI_PRE_EMPHASIS, mel->window, frames);
    plan->spectrum->power(&mel->fft, frames, MEL_FRAME_SAMPLES, power);
    plan->spectrum->weigh(mel->bands, MEL_BANDS, power, bands);
    plan->spectrum->log(bands, MEL_BANDS, &FLOOR);
    plan->spectrum->to_rows(bands, MEL_STRIDE, rows, MEL_STRIDE);
}
