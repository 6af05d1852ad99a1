#include "models/train/line/filter.h"

#include <kiss_fftr.h>
#include <string.h>

#include "common/audio/decoder.h"
#include "common/base/memory.h"

enum {
    ROOM_TAPS = 4096,
    HANDSET_TAPS = 256,
    RIPPLES = 10,
    MOST_KNOTS = 40,
    MAX_BLOCK = 4 * ROOM_TAPS
};

typedef struct {
    size_t size;
    kiss_fftr_cfg forward, inverse;
    kiss_fft_cpx response[MAX_BLOCK / 2 + 1], spectrum[MAX_BLOCK / 2 + 1];
    float block[MAX_BLOCK];
} Convolver;

static void transform(Convolver *convolver, const float *samples, size_t count, kiss_fft_cpx *out)
{
    memcpy(convolver->block, samples, count * sizeof(float));
    memset(convolver->block + count, 0, (convolver->size - count) * sizeof(float));
    kiss_fftr(convolver->forward, convolver->block, out);
}

/* Adds the filtered samples, and their tail, to `sum`. */
static void add_block(Convolver *convolver, const float *samples, size_t count, float *sum)
{
    transform(convolver, samples, count, convolver->spectrum);
    for (size_t k = 0; k <= convolver->size / 2; k++) {
        const kiss_fft_cpx a = convolver->spectrum[k];
        const kiss_fft_cpx b = convolver->response[k];
        convolver->spectrum[k] = (kiss_fft_cpx){a.r * b.r - a.i * b.i, a.r * b.i + a.i * b.r};
    }
    kiss_fftri(convolver->inverse, convolver->spectrum, convolver->block);
    const float scale = 1 / (float)convolver->size;
    for (size_t i = 0; i < convolver->size; i++)
        sum[i] += scale * convolver->block[i];
}

/* Overlap-add, with tap number `centre` at no delay. */
static bool convolve(Signal signal, Signal taps, size_t centre, Error *error)
{
    const size_t size = MAX(4 * taps.count, 2048);
    Convolver *convolver = memory_new(1, sizeof *convolver, error);
    float *sum = memory_new(signal.count + size, sizeof *sum, error);
    kiss_fftr_cfg forward = kiss_fftr_alloc((int)size, 0, NULL, NULL);
    kiss_fftr_cfg inverse = kiss_fftr_alloc((int)size, 1, NULL, NULL);
    const bool ok = convolver && sum && forward && inverse;
    if (ok) {
        convolver->size = size;
        convolver->forward = forward;
        convolver->inverse = inverse;
        transform(convolver, taps.samples, taps.count, convolver->response);
        const size_t hop = size - taps.count;
        for (size_t at = 0; at < signal.count; at += hop)
            add_block(convolver, signal.samples + at, MIN(hop, signal.count - at), sum + at);
        memcpy(signal.samples, sum + centre, signal.count * sizeof(float));
    }
    kiss_fftr_free(forward);
    kiss_fftr_free(inverse);
    free(convolver);
    free(sum);
    return ok || error_set(error, "out of memory while simulating a line");
}

bool filter_room(Rng *rng, Signal signal, double echo_db, Error *error)
{
    float taps[ROOM_TAPS];
    const Signal echo = {taps, ROOM_TAPS};
    const double decay_seconds = rng_uniform(rng, 0.1, 0.7); /* to fall by 60 dB */
    const float decay = (float)amplitude_of_db(-60 / (decay_seconds * AUDIO_RATE_HZ));
    const float dullness = (float)rng_uniform(rng, 0, 0.6);
    const size_t first_reflection = 8 + rng_below(rng, 72);
    signal_fill_white(rng, echo);
    memset(taps, 0, first_reflection * sizeof(float));
    float envelope = 1;
    for (size_t i = first_reflection; i < ROOM_TAPS; i++) {
        taps[i] = envelope * taps[i] + dullness * taps[i - 1];
        envelope *= decay;
    }
    signal_set_rms(echo, amplitude_of_db(echo_db) / sqrt(ROOM_TAPS));
    taps[0] = 1;
    return convolve(signal, echo, 0, error);
}

/* Magnitudes from 0 to half the sampling rate: a tilt and ripples, between Butterworth edges. */
static void draw_response(Rng *rng, kiss_fft_cpx response[HANDSET_TAPS / 2 + 1])
{
    const bool narrow = happens(rng, 0.75);
    const double low_hz = narrow ? rng_uniform(rng, 120, 420) : rng_uniform(rng, 40, 150);
    const double high_hz = narrow ? rng_uniform(rng, 3000, 3750) : rng_uniform(rng, 3500, 4200);
    const double low_order = rng_uniform(rng, 2, 7);
    const double high_order = rng_uniform(rng, 8, 40);
    const double unevenness_db = rng_uniform(rng, 1, 6);
    double ripples_db[RIPPLES];
    for (size_t r = 0; r < RIPPLES; r++)
        ripples_db[r] = unevenness_db * rng_normal(rng) / pow((double)r + 1, 0.7);
    response[0] = (kiss_fft_cpx){0, 0};
    for (size_t k = 1; k <= HANDSET_TAPS / 2; k++) {
        const double hz = (double)k * AUDIO_RATE_HZ / HANDSET_TAPS;
        double db = 0;
        for (size_t r = 0; r < RIPPLES; r++)
            db += ripples_db[r] * cos(2 * M_PI * (double)(k * (r + 1)) / HANDSET_TAPS);
        const double edges =
            (1 + pow(low_hz / hz, 2 * low_order)) * (1 + pow(hz / high_hz, 2 * high_order));
        response[k] = (kiss_fft_cpx){(float)(amplitude_of_db(db) / sqrt(edges)), 0};
    }
}

static bool apply_response(Signal signal, const kiss_fft_cpx response[HANDSET_TAPS / 2 + 1],
                           Error *error)
{
    float impulse[HANDSET_TAPS];
    float taps[HANDSET_TAPS];
    kiss_fftr_cfg inverse = kiss_fftr_alloc(HANDSET_TAPS, 1, NULL, NULL);
    if (!inverse)
        return error_set(error, "out of memory while simulating a line");
    kiss_fftri(inverse, response, impulse);
    kiss_fftr_free(inverse);
    for (size_t i = 0; i < HANDSET_TAPS; i++) {
        const float hann = 0.5F - 0.5F * cosf(2 * (float)M_PI * (float)i / HANDSET_TAPS);
        taps[i] = hann * impulse[(i + HANDSET_TAPS / 2) % HANDSET_TAPS] / HANDSET_TAPS;
    }
    return convolve(signal, (Signal){taps, HANDSET_TAPS}, HANDSET_TAPS / 2, error);
}

bool filter_handset(Rng *rng, Signal signal, Error *error)
{
    kiss_fft_cpx response[HANDSET_TAPS / 2 + 1];
    draw_response(rng, response);
    return apply_response(signal, response, error);
}

bool filter_colour(Rng *rng, Signal signal, Error *error)
{
    const size_t spans = 2 + rng_below(rng, MOST_KNOTS - 3);
    double knots_db[MOST_KNOTS];
    for (size_t i = 0; i < MOST_KNOTS; i++)
        knots_db[i] = 7 * rng_normal(rng);
    kiss_fft_cpx response[HANDSET_TAPS / 2 + 1];
    for (size_t k = 0; k <= HANDSET_TAPS / 2; k++) {
        const double place = (double)(2 * k * spans) / HANDSET_TAPS;
        const double *pair = knots_db + (size_t)place;
        const double db = pair[0] + (place - floor(place)) * (pair[1] - pair[0]);
        response[k] = (kiss_fft_cpx){(float)amplitude_of_db(db), 0};
    }
    return apply_response(signal, response, error);
}
