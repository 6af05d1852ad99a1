#include "models/train/line/line.h"

#include "models/base/memory.h"
#include "models/train/line/codec.h"
#include "models/train/line/filter.h"

static void mix(Signal signal, Signal noise, double snr_db)
{
    signal_set_rms(noise, signal_rms(signal) / amplitude_of_db(snr_db));
    for (size_t i = 0; i < signal.count; i++)
        signal.samples[i] += noise.samples[i];
}

/* An overdriven microphone, which flattens one side of the wave sooner than the other. */
static void saturate(Rng *rng, Signal signal)
{
    signal_set_rms(signal, rng_uniform(rng, 0.1, 0.6));
    const float lopsidedness = (float)rng_uniform(rng, -0.3, 0.3);
    for (size_t i = 0; i < signal.count; i++) {
        const float x = signal.samples[i];
        signal.samples[i] = x / sqrtf(1 + lopsidedness * x + x * x);
    }
}

/* Automatic gain control lifts the quiet stretches; a noise suppressor lowers them. */
static void ride_gain(Rng *rng, Signal signal)
{
    const size_t step = AUDIO_RATE_HZ / 100;
    const double exponent = rng_uniform(rng, -0.4, 0.3);
    signal_set_rms(signal, 1);
    double envelope = 1;
    float gain = 1;
    for (size_t at = 0; at + step <= signal.count; at += step) {
        envelope = fmax(signal_rms((Signal){signal.samples + at, step}), 0.9 * envelope);
        const float slope = ((float)pow(envelope + 0.03, exponent) - gain) / (float)step;
        for (size_t i = at; i < at + step; i++) {
            gain += slope;
            signal.samples[i] *= gain;
        }
    }
}

static bool reach_handset(const NoiseBank *bank, Rng *rng, Signal signal, Signal noise,
                          Error *error)
{
    if (happens(rng, 0.35) && !filter_room(rng, signal, error))
        return false;
    if (happens(rng, 0.65)) {
        noise_draw(bank, rng, noise);
        mix(signal, noise, rng_uniform(rng, 6, 30));
    }
    if (happens(rng, 0.15))
        saturate(rng, signal);
    if (happens(rng, 0.2))
        ride_gain(rng, signal);
    return filter_handset(rng, signal, error);
}

static bool cross_network(Rng *rng, Signal signal, Signal noise, Error *error)
{
    signal_set_rms(signal, INT16_MAX * amplitude_of_db(rng_uniform(rng, -36, -16)));
    if (happens(rng, 0.3)) {
        signal_fill_white(rng, noise);
        mix(signal, noise, rng_uniform(rng, 28, 50));
    }
    const double codec = rng_uniform(rng, 0, 1);
    if (codec < 0.1 && !codec_gsm(signal, error))
        return false;
    if (codec > 0.5)
        codec_predictive(rng, signal);
    if (happens(rng, 0.1))
        codec_lose_packets(rng, signal);
    if (happens(rng, 0.6))
        codec_compand(signal);
    return true;
}

bool line_simulate(const NoiseBank *bank, Rng *rng, int16_t *samples, size_t count, Error *error)
{
    if (count == 0)
        return true;
    float *memory = memory_new(count, 2 * sizeof *memory, error);
    if (!memory)
        return false;
    const Signal signal = {memory, count};
    const Signal noise = {memory + count, count};
    for (size_t i = 0; i < count; i++)
        signal.samples[i] = samples[i];
    const bool ok =
        reach_handset(bank, rng, signal, noise, error) && cross_network(rng, signal, noise, error);
    for (size_t i = 0; ok && i < count; i++)
        samples[i] = clipped_sample(signal.samples[i]);
    free(memory);
    return ok;
}
