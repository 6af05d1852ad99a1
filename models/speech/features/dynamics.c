#include "models/speech/features/dynamics.h"

#include <math.h>
#include <string.h>

static void fill(float *values, size_t count, float value)
{
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

/* Hermansky and Morgan's band-pass filter: a slope over five frames into a leaky integrator. */
static void rasta(const FrontEndPlan *plan, Series *series, float *next, bool first)
{
    static const float slope[RASTA_TAPS] = {-0.2F, -0.1F, 0, 0.1F, 0.2F};
    float input[RASTA_TAPS - 1 + LANES];
    if (first)
        fill(series->unfiltered, RASTA_TAPS - 1, next[0]);
    memcpy(input, series->unfiltered, sizeof series->unfiltered);
    memcpy(input + RASTA_TAPS - 1, next, sizeof(Lanes));
    memcpy(series->unfiltered, input + LANES, sizeof series->unfiltered);

    Lanes slopes;
    plan->analysis->filter(input, slope, RASTA_TAPS, &slopes);
    const float pole = (float)plan->config.rasta_pole;
    /* On constant input the output would decay into slow subnormal numbers. */
    float output = fabsf(next[-1]) > 1e-9F ? next[-1] : 0;
    for (size_t t = 0; t < LANES; t++)
        next[t] = output = slopes.lane[t] + pole * output;
}

void dynamics_advance(const FrontEndPlan *plan, Series *series, const Lanes *sources, size_t frames,
                      bool first)
{
    for (size_t s = 0; s < plan->source_count; s++) {
        float *next = series[s].blocks + 2 * LANES;
        memcpy(next - 2 * LANES, next - LANES, sizeof(Lanes));
        memcpy(next - LANES, next, sizeof(Lanes));
        if (frames > 0) {
            memcpy(next, &sources[s], sizeof(Lanes));
            if (plan->config.rasta_pole > 0 && plan->sources[s].kind < SOURCE_PITCH)
                rasta(plan, &series[s], next, first);
        }
        if (first)
            fill(next - LANES, LANES, next[0]);
        fill(next + frames, LANES - frames, *(next + frames - 1));
    }
}

void dynamics_features(const FrontEndPlan *plan, const Series *series, float *rows)
{
    Lanes features[FEATURES_MAX];
    for (size_t i = 0; i < plan->dimensions; i++) {
        const unsigned derivative = plan->config.features.items[i].derivative;
        const size_t reach = derivative * plan->config.delta_frames;
        plan->analysis->filter(series[plan->source_of[i]].blocks + LANES - reach,
                               plan->taps[derivative], 2 * reach + 1, &features[i]);
    }
    memset(features + plan->dimensions, 0, (plan->stride - plan->dimensions) * sizeof(Lanes));
    plan->spectrum->to_rows(features, plan->stride, rows, plan->stride);
}
