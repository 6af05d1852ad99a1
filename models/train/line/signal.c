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
