#include "models/train/line/codec.h"

#include <gsm.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    PACKET = 160,
    SUBFRAME = 40,
    ORDER = 10
};

void codec_compand(Signal signal)
{
    const float bias = 132; /* of mu-law, which makes its steps those of a float */
    for (size_t i = 0; i < signal.count; i++) {
        float magnitude = MIN(fabsf(signal.samples[i]), 32635) + bias;
        uint32_t bits;
        memcpy(&bits, &magnitude, sizeof bits);
        bits = (bits & 0xfff80000U) | 0x40000U;
        memcpy(&magnitude, &bits, sizeof bits);
        signal.samples[i] = copysignf(magnitude - bias, signal.samples[i]);
    }
}

bool codec_gsm(Signal signal, Error *error)
{
    gsm encoder = gsm_create();
    gsm decoder = gsm_create();
    const bool ok = encoder && decoder;
    for (size_t at = 0; ok && at + PACKET <= signal.count; at += PACKET) {
        gsm_signal samples[PACKET];
        gsm_frame frame;
        for (size_t i = 0; i < PACKET; i++)
            samples[i] = clipped_sample(signal.samples[at + i]);
        gsm_encode(encoder, samples, frame);
        gsm_decode(decoder, frame, samples);
        for (size_t i = 0; i < PACKET; i++)
            signal.samples[at + i] = samples[i];
    }
    gsm_destroy(encoder);
    gsm_destroy(decoder);
    return ok || error_set(error, "out of memory while simulating a line");
}

/* Levinson's recursion for A(z) = 1 + a[1] / z + ..., on a packet under a parabolic window. */
static void fit_envelope(const float *samples, float a[ORDER + 1])
{
    float tapered[PACKET + ORDER] = {0};
    for (int i = 0; i < PACKET; i++)
        tapered[i] = samples[i] * (float)((i + 1) * (PACKET - i)) / (PACKET * PACKET);
    float r[ORDER + 1] = {0};
    for (size_t i = 0; i < PACKET; i++)
        for (size_t lag = 0; lag <= ORDER; lag++)
            r[lag] += tapered[i] * tapered[i + lag];
    float residue = r[0] * 1.0002F + 1;
    a[0] = 1;
    for (size_t m = 1; m <= ORDER; m++) {
        float reflection = 0;
        for (size_t j = 0; j < m; j++)
            reflection -= a[j] * r[m - j] / residue;
        float before[ORDER + 1] = {0};
        memcpy(before, a, m * sizeof(float));
        for (size_t j = 1; j <= m; j++)
            a[j] = before[j] + reflection * before[m - j];
        residue *= 1 - reflection * reflection;
    }
}

/* Each array holds the last ORDER samples of the packet before, then this one's. */
typedef struct {
    float in[ORDER + PACKET];
    float out[ORDER + PACKET];
    float noise_share; /* of the excitation's amplitude */
    float sharpness;
} Predictive;

static void roughen(const Predictive *codec, Rng *rng, float *excitation)
{
    float noise[SUBFRAME];
    signal_fill_white(rng, (Signal){noise, SUBFRAME});
    const float rms = (float)signal_rms((Signal){excitation, SUBFRAME});
    const float kept = sqrtf(1 - codec->noise_share * codec->noise_share);
    for (size_t i = 0; i < SUBFRAME; i++)
        excitation[i] = kept * excitation[i] + codec->noise_share * sqrtf(3) * rms * noise[i];
}

/* Whitens by a blunted envelope and colours by the true one, which sharpens the formants. */
static void code_packet(Predictive *codec, Rng *rng, float *samples)
{
    float a[ORDER + 1];
    float excitation[PACKET] = {0};
    const Signal packet = {samples, PACKET};
    const double rms = signal_rms(packet);
    fit_envelope(samples, a);
    memcpy(codec->in + ORDER, samples, PACKET * sizeof(float));
    float blunting = 1;
    for (size_t j = 0; j <= ORDER; j++) {
        for (size_t i = 0; i < PACKET; i++)
            excitation[i] += blunting * a[j] * codec->in[ORDER + i - j];
        blunting *= 1 - codec->sharpness;
    }
    for (size_t at = 0; at < PACKET; at += SUBFRAME)
        roughen(codec, rng, excitation + at);
    for (size_t i = 0; i < PACKET; i++) {
        float sample = excitation[i];
#pragma GCC unroll 10
        for (size_t j = ORDER; j > 0; j--)
            sample -= a[j] * codec->out[ORDER + i - j];
        samples[i] = codec->out[ORDER + i] = fabsf(sample) < 1e-6F ? 0 : sample;
    }
    signal_set_rms(packet, rms);
    memcpy(codec->in, codec->in + PACKET, ORDER * sizeof(float));
    memcpy(codec->out, samples + PACKET - ORDER, ORDER * sizeof(float));
}

void codec_predictive(Rng *rng, Signal signal)
{
    Predictive codec = {.noise_share = (float)amplitude_of_db(rng_uniform(rng, -16, -5))};
    codec.sharpness = (float)rng_uniform(rng, 0, 0.03);
    for (size_t at = 0; at + PACKET <= signal.count; at += PACKET)
        code_packet(&codec, rng, signal.samples + at);
}

void codec_lose_packets(Rng *rng, Signal signal)
{
    const double rate = rng_uniform(rng, 0.005, 0.05);
    for (size_t at = PACKET; at + PACKET <= signal.count; at += PACKET)
        if (happens(rng, rate))
            for (size_t i = at; i < at + PACKET; i++)
                signal.samples[i] = 0.6F * signal.samples[i - PACKET];
}
