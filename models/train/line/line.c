#include "models/train/line/line.h"

#include "common/base/memory.h"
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

/* Adds a room and its noises. `noise` is room to work in. */
typedef bool (*Surround)(const NoiseBank *bank, Rng *rng, Signal signal, Signal noise,
                         Error *error);

static bool surround_usually(const NoiseBank *bank, Rng *rng, Signal signal, Signal noise,
                             Error *error)
{
    if (happens(rng, 0.35) && !filter_room(rng, signal, rng_uniform(rng, -18, 0), error))
        return false;
    if (happens(rng, 0.65)) {
        noise_draw(bank, rng, noise);
        mix(signal, noise, rng_uniform(rng, 6, 30));
    }
    return true;
}

static bool surround_harshly(const NoiseBank *bank, Rng *rng, Signal signal, Signal noise,
                             Error *error)
{
    if (happens(rng, 0.3))
        return filter_room(rng, signal, rng_uniform(rng, -6, 3), error);
    noise_draw(bank, rng, noise);
    if (!filter_colour(rng, noise, error))
        return false;
    mix(signal, noise, rng_uniform(rng, 4, 16));
    return true;
}

static bool pass_handset(Rng *rng, Signal signal, Error *error)
{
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

static bool simulate(Surround surround, const NoiseBank *bank, Rng *rng, int16_t *samples,
                     size_t count, Error *error)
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
    const bool ok = surround(bank, rng, signal, noise, error) && pass_handset(rng, signal, error) &&
                    cross_network(rng, signal, noise, error);
    for (size_t i = 0; ok && i < count; i++)
        samples[i] = clipped_sample(signal.samples[i]);
    free(memory);
    return ok;
}

bool line_simulate(const NoiseBank *bank, Rng *rng, int16_t *samples, size_t count, Error *error)
{
    return simulate(surround_usually, bank, rng, samples, count, error);
}

bool line_simulate_harsh(const NoiseBank *bank, Rng *rng, int16_t *samples, size_t count,
                         Error *error)
{
    return simulate(surround_harshly, bank, rng, samples, count, error);
}

bool line_change_speed(Audio audio, double speed, Audio *out, Error *error)
{
    const size_t count = audio.count > 1 ? (size_t)((double)(audio.count - 1) / speed) : 0;
    const Signal signal = {memory_new(count, sizeof(float), error), count};
    if (!signal.samples)
        return false;
    signal_add_looped(signal, audio, 0, speed);
    int16_t *samples = memory_new(count, sizeof *samples, error);
    for (size_t i = 0; samples && i < count; i++)
        samples[i] = clipped_sample(signal.samples[i]);
    free(signal.samples);
    *out = (Audio){samples, count};
    return samples != NULL;
}
