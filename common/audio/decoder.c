#include "common/audio/decoder.h"

#include <pthread.h>
#include <soxr.h>
#include <string.h>

#include "common/audio/format.h"
#include "common/audio/sample.h"
#include "common/base/memory.h"

enum {
    BLOCK_SAMPLES = 512
};

struct Decoder {
    Encoding encoding;
    bool has_low_byte; /* a chunk ended in the middle of a sample */
    uint8_t low_byte;
    soxr_t resampler;  /* NULL at AUDIO_RATE_HZ */
    uint64_t unpacked; /* samples, before resampling */
    size_t stride;     /* between the samples of a window */
    FormatVotes votes;
    int16_t window[FORMAT_SAMPLES];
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
    next += 2 * whole;
    decoder->has_low_byte = end - next == 1;
    if (decoder->has_low_byte)
        decoder->low_byte = *next++;
    *bytes = next;
    *size = (size_t)(end - next);
    return count + whole;
}

static void check_format(Decoder *decoder, const int16_t *samples, size_t count)
{
    const uint64_t first = decoder->unpacked;
    decoder->unpacked += count;
    for (uint64_t i = howmany(first, decoder->stride); i * decoder->stride < first + count; i++) {
        const size_t place = i % FORMAT_VOTE_SAMPLES;
        if (place >= FORMAT_SAMPLES) {
            i += FORMAT_VOTE_SAMPLES - 1 - place;
            continue;
        }
        decoder->window[place] = samples[i * decoder->stride - first];
        if (place == FORMAT_SAMPLES - 1)
            format_vote(&decoder->votes, format_judge(decoder->window));
    }
}

static size_t unpack(Decoder *decoder, const uint8_t **bytes, size_t *size, int16_t *samples,
                     size_t capacity)
{
    if (*size == 0 || capacity == 0)
        return 0;
    const size_t count = decoder->encoding == ENCODING_S16LE
                             ? unpack_s16le(decoder, bytes, size, samples, capacity)
                             : unpack_g711(decoder, bytes, size, samples, capacity);
    check_format(decoder, samples, count);
    return count;
}

/* Takes all of the input, and gives what is ready. NULL input asks for the tail. */
static size_t resample(Decoder *decoder, const int16_t *input, size_t input_count, int16_t *samples,
                       size_t capacity)
{
    float resampled[BLOCK_SAMPLES]; /* soxr's own integers would be dithered */
    size_t count = 0;
    soxr_process(decoder->resampler, input, input_count, NULL, resampled,
                 MIN(capacity, BLOCK_SAMPLES), &count);
    for (size_t i = 0; i < count; i++)
        samples[i] = sample_round(resampled[i] * SAMPLE_FULL_SCALE);
    return count;
}

static bool start_resampler(Decoder *decoder, uint32_t rate_hz, Error *error)
{
    /* soxr sets up its shared tables without a lock. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const soxr_io_spec_t types = soxr_io_spec(SOXR_INT16_I, SOXR_FLOAT32_I);
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    soxr_runtime_spec_t runtime = soxr_runtime_spec(1);
    runtime.log2_min_dft_size = runtime.log2_large_dft_size = 8; /* for less delay and memory */
    soxr_error_t cause = NULL;
    pthread_mutex_lock(&lock);
    decoder->resampler = soxr_create(rate_hz, AUDIO_RATE_HZ, 1, &cause, &types, &quality, &runtime);
    pthread_mutex_unlock(&lock);
    return decoder->resampler || error_set(error, "cannot resample: %s", cause);
}

Decoder *decoder_new(Encoding encoding, uint32_t rate_hz, Error *error)
{
    if (rate_hz < AUDIO_RATE_HZ || rate_hz > AUDIO_MAX_RATE_HZ) {
        error_format(error, "the sample rate is %u Hz; it must be from %d to %d Hz", rate_hz,
                     AUDIO_RATE_HZ, AUDIO_MAX_RATE_HZ);
        return NULL;
    }
    Decoder *decoder = memory_new(1, sizeof *decoder, error);
    if (!decoder)
        return NULL;
    decoder->encoding = encoding;
    /* Windows are sampled at about 8 kHz. An odd stride meets every byte of a wider sample. */
    decoder->stride = (rate_hz / AUDIO_RATE_HZ - 1) | 1;
    if (rate_hz == AUDIO_RATE_HZ || start_resampler(decoder, rate_hz, error))
        return decoder;
    free(decoder);
    return NULL;
}

void decoder_free(Decoder *decoder)
{
    if (decoder)
        soxr_delete(decoder->resampler);
    memory_wipe_free(decoder, sizeof *decoder);
}

size_t decoder_read(Decoder *decoder, const uint8_t **bytes, size_t *size, int16_t *samples,
                    size_t capacity)
{
    if (!decoder->resampler)
        return unpack(decoder, bytes, size, samples, capacity);
    /* Input goes in only when nothing is ready, which bounds what the resampler holds. */
    int16_t block[BLOCK_SAMPLES] = {0};
    size_t count = 0;
    while (count < capacity) {
        size_t ready = resample(decoder, block, 0, samples + count, capacity - count);
        if (!ready && *size == 0)
            break;
        if (!ready)
            ready = resample(decoder, block, unpack(decoder, bytes, size, block, BLOCK_SAMPLES),
                             samples + count, capacity - count);
        count += ready;
    }
    return count;
}

size_t decoder_flush(Decoder *decoder, int16_t *samples, size_t capacity)
{
    return decoder->resampler ? resample(decoder, NULL, 0, samples, capacity) : 0;
}

bool decoder_wrong_format(const Decoder *decoder)
{
    return format_is_wrong(decoder->votes);
}
