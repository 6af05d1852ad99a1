#include "models/train/line/signal.h"

double signal_rms(Signal signal)
{
    double squares = 0;
    for (size_t i = 0; i < signal.count; i++)
        squares += signal.samples[i] * signal.samples[i];
    return squares > 0 ? sqrt(squares / (double)signal.count) : 0;
}

void signal_set_rms(Signal signal, double rms)
{
    const double present = signal_rms(signal);
    const float gain = present > 1e-12 ? (float)(rms / present) : 0;
    for (size_t i = 0; i < signal.count; i++)
        signal.samples[i] *= gain;
}

void signal_fill_white(Rng *rng, Signal signal)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < signal.count; i++) {
        bits = i % 4 ? bits >> 16 : rng_next(rng);
        signal.samples[i] = (float)(int16_t)bits * 0x1p-15F;
    }
}

void signal_add_looped(Signal signal, Audio clip, size_t start, double speed)
{
    const uint64_t step = (uint64_t)(0x1p16 * speed);
    const uint64_t end = (uint64_t)(clip.count - 1) << 16;
    uint64_t at = (uint64_t)start << 16;
    for (size_t i = 0; i < signal.count; i++) {
        const int16_t *pair = clip.samples + (at >> 16);
        const float fraction = (float)(at & 0xffff) * 0x1p-16F;
        signal.samples[i] += (float)pair[0] + fraction * (float)(pair[1] - pair[0]);
        at = at + step < end ? at + step : 0;
    }
}
