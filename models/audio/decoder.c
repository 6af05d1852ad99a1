#include "models/audio/decoder.h"

#include <endian.h>
#include <speex/speex_resampler.h>
#include <string.h>

#include "models/audio/sample.h"
#include "models/base/memory.h"

enum {
    RESAMPLER_QUALITY = 4, /* flat over the telephone band, with aliases 80 dB down */
    BLOCK_SAMPLES = 512
};

struct Decoder {
    Encoding encoding;
    uint32_t rate_hz;
    bool has_low_byte; /* a chunk ended in the middle of a sample */
    uint8_t low_byte;

    SpeexResamplerState *resampler; /* NULL at AUDIO_RATE_HZ, where the rest is unused */
    uint64_t samples_in, samples_out;
    size_t block_used, block_count;
    float block[];
};

static int16_t expand_ulaw(uint8_t byte)
{
    const int code = ~byte & 0xff;
    const int magnitude = ((((code & 0x0f) << 3) + 0x84) << ((code >> 4) & 7)) - 0x84;
    return (int16_t)(code & 0x80 ? -magnitude : magnitude);
}

static int16_t expand_alaw(uint8_t byte)
{
    const int code = byte ^ 0x55;
    const int segment = (code >> 4) & 7;
    const int step = ((code & 0x0f) << 4) + 8;
    const int magnitude = segment ? (step + 0x100) << (segment - 1) : step;
    return (int16_t)(code & 0x80 ? magnitude : -magnitude);
}

static size_t unpack_g711(const Decoder *decoder, const uint8_t **bytes, size_t *size,
                          int16_t *samples, size_t capacity)
{
    const uint8_t *codes = *bytes;
    const size_t count = MIN(*size, capacity);
    if (decoder->encoding == ENCODING_ULAW)
        for (size_t i = 0; i < count; i++)
            samples[i] = expand_ulaw(codes[i]);
    else
        for (size_t i = 0; i < count; i++)
            samples[i] = expand_alaw(codes[i]);
    *bytes += count;
    *size -= count;
    return count;
}

static size_t unpack_s16le(Decoder *decoder, const uint8_t **bytes, size_t *size, int16_t *samples,
                           size_t capacity)
{
    const uint8_t *next = *bytes, *const end = next + *size;
    size_t count = 0;
    if (decoder->has_low_byte)
        samples[count++] = (int16_t)(decoder->low_byte | *next++ << 8);
    const size_t whole = MIN((size_t)(end - next) / 2, capacity - count);
    memcpy(samples + count, next, 2 * whole);
    for (size_t i = count; i < count + whole; i++)
        samples[i] = (int16_t)le16toh((uint16_t)samples[i]);
    next += 2 * whole;
    decoder->has_low_byte = end - next == 1;
    if (decoder->has_low_byte)
        decoder->low_byte = *next++;
    *bytes = next;
    *size = (size_t)(end - next);
    return count + whole;
}

static size_t unpack(Decoder *decoder, const uint8_t **bytes, size_t *size, int16_t *samples,
                     size_t capacity)
{
    if (*size == 0 || capacity == 0)
        return 0;
    return decoder->encoding == ENCODING_S16LE
               ? unpack_s16le(decoder, bytes, size, samples, capacity)
               : unpack_g711(decoder, bytes, size, samples, capacity);
}

static bool refill_block(Decoder *decoder, const uint8_t **bytes, size_t *size)
{
    int16_t samples[BLOCK_SAMPLES];
    decoder->block_used = 0;
    decoder->block_count = unpack(decoder, bytes, size, samples, BLOCK_SAMPLES);
    decoder->samples_in += decoder->block_count;
    for (size_t i = 0; i < decoder->block_count; i++)
        decoder->block[i] = samples[i];
    return decoder->block_count > 0;
}

static size_t resample_block(Decoder *decoder, int16_t *samples, size_t capacity)
{
    float resampled[BLOCK_SAMPLES];
    uint32_t used = (uint32_t)(decoder->block_count - decoder->block_used);
    uint32_t count = (uint32_t)MIN(capacity, BLOCK_SAMPLES);
    speex_resampler_process_float(decoder->resampler, 0, decoder->block + decoder->block_used,
                                  &used, resampled, &count);
    for (size_t i = 0; i < count; i++)
        samples[i] = sample_round(resampled[i]);
    decoder->block_used += used;
    decoder->samples_out += count;
    return count;
}

Decoder *decoder_new(Encoding encoding, uint32_t rate_hz, Error *error)
{
    if (rate_hz < AUDIO_RATE_HZ || rate_hz > AUDIO_MAX_RATE_HZ) {
        error_format(error, "the sample rate is %u Hz; it must be from %d to %d Hz", rate_hz,
                     AUDIO_RATE_HZ, AUDIO_MAX_RATE_HZ);
        return NULL;
    }
    const size_t block_bytes = rate_hz == AUDIO_RATE_HZ ? 0 : BLOCK_SAMPLES * sizeof(float);
    Decoder *decoder = memory_new(1, sizeof *decoder + block_bytes, error);
    if (!decoder)
        return NULL;
    decoder->encoding = encoding;
    decoder->rate_hz = rate_hz;
    if (rate_hz == AUDIO_RATE_HZ)
        return decoder;
    decoder->resampler = speex_resampler_init(1, rate_hz, AUDIO_RATE_HZ, RESAMPLER_QUALITY, NULL);
    if (!decoder->resampler) {
        error_format(error, "out of memory");
        free(decoder);
        return NULL;
    }
    speex_resampler_skip_zeros(decoder->resampler);
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (decoder && decoder->resampler) {
        speex_resampler_reset_mem(decoder->resampler);
        speex_resampler_destroy(decoder->resampler);
        explicit_bzero(decoder->block, BLOCK_SAMPLES * sizeof(float));
    }
    free(decoder);
}

size_t decoder_read(Decoder *decoder, const uint8_t **bytes, size_t *size, int16_t *samples,
                    size_t capacity)
{
    if (!decoder->resampler)
        return unpack(decoder, bytes, size, samples, capacity);
    size_t count = 0;
    while (count < capacity &&
           (decoder->block_used < decoder->block_count || refill_block(decoder, bytes, size)))
        count += resample_block(decoder, samples + count, capacity - count);
    return count;
}

size_t decoder_flush(Decoder *decoder, int16_t *samples, size_t capacity)
{
    /* Silence pushes the tail out, until the output lasts as long as the input did. */
    const uint64_t total = howmany(decoder->samples_in * AUDIO_RATE_HZ, decoder->rate_hz);
    size_t count = 0;
    while (count < capacity && decoder->samples_out < total) {
        if (decoder->block_used == decoder->block_count) {
            memset(decoder->block, 0, BLOCK_SAMPLES * sizeof(float));
            decoder->block_used = 0;
            decoder->block_count = BLOCK_SAMPLES;
        }
        count += resample_block(decoder, samples + count,
                                MIN(capacity - count, total - decoder->samples_out));
    }
    return count;
}
