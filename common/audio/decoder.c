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
    size_t channels;
    size_t frame_bytes; /* a frame is one sample of each channel */
    uint8_t partial[AUDIO_MAX_CHANNELS * sizeof(int16_t)]; /* of a frame in which a chunk ended */
    size_t partial_bytes;
    soxr_t resampler;  /* NULL at AUDIO_RATE_HZ */
    uint64_t unpacked; /* frames, before resampling */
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

static void expand(const Decoder *decoder, const uint8_t *bytes, size_t frames, int16_t *samples)
{
    const size_t count = frames * decoder->channels;
    if (decoder->encoding == ENCODING_S16LE)
        memcpy(samples, bytes, count * sizeof *samples);
    else if (decoder->encoding == ENCODING_ULAW)
        for (size_t i = 0; i < count; i++)
            samples[i] = expand_ulaw(bytes[i]);
    else
        for (size_t i = 0; i < count; i++)
            samples[i] = expand_alaw(bytes[i]);
}

/* Of the first channel. */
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
        decoder->window[place] = samples[(i * decoder->stride - first) * decoder->channels];
        if (place == FORMAT_SAMPLES - 1)
            format_vote(&decoder->votes, format_judge(decoder->window));
    }
}

/* Takes bytes of a frame that is split between chunks. */
static void take_partial(Decoder *decoder, const uint8_t **bytes, size_t *size)
{
    for (; *size > 0 && decoder->partial_bytes < decoder->frame_bytes; --*size)
        decoder->partial[decoder->partial_bytes++] = *(*bytes)++;
}

static size_t unpack(Decoder *decoder, const uint8_t **bytes, size_t *size, int16_t *samples,
                     size_t capacity)
{
    if (*size == 0 || capacity == 0)
        return 0;
    size_t count = 0;
    if (decoder->partial_bytes > 0)
        take_partial(decoder, bytes, size);
    if (decoder->partial_bytes > 0 && decoder->partial_bytes == decoder->frame_bytes) {
        expand(decoder, decoder->partial, ++count, samples);
        decoder->partial_bytes = 0;
    }
    const size_t whole = MIN(*size / decoder->frame_bytes, capacity - count);
    expand(decoder, *bytes, whole, samples + count * decoder->channels);
    *bytes += whole * decoder->frame_bytes;
    *size -= whole * decoder->frame_bytes;
    if (*size < decoder->frame_bytes)
        take_partial(decoder, bytes, size);
    check_format(decoder, samples, count + whole);
    return count + whole;
}

/* Takes all of the input, and gives what is ready. NULL input asks for the tail. */
static size_t resample(Decoder *decoder, const int16_t *input, size_t input_count, int16_t *samples,
                       size_t capacity)
{
    float resampled[BLOCK_SAMPLES]; /* soxr's own integers would be dithered */
    size_t count = 0;
    soxr_process(decoder->resampler, input, input_count, NULL, resampled,
                 MIN(capacity, BLOCK_SAMPLES / decoder->channels), &count);
    for (size_t i = 0; i < count * decoder->channels; i++)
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
    decoder->resampler = soxr_create(rate_hz, AUDIO_RATE_HZ, (unsigned)decoder->channels, &cause,
                                     &types, &quality, &runtime);
    pthread_mutex_unlock(&lock);
    return decoder->resampler || error_set(error, "cannot resample: %s", cause);
}

Decoder *decoder_new(Encoding encoding, uint32_t rate_hz, Error *error)
{
    return decoder_new_interleaved(encoding, rate_hz, 1, error);
}

Decoder *decoder_new_interleaved(Encoding encoding, uint32_t rate_hz, size_t channels, Error *error)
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
    decoder->channels = channels;
    decoder->frame_bytes = channels * (encoding == ENCODING_S16LE ? 2 : 1);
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
        size_t ready =
            resample(decoder, block, 0, samples + count * decoder->channels, capacity - count);
        if (!ready && *size == 0)
            break;
        if (!ready)
            ready = resample(decoder, block,
                             unpack(decoder, bytes, size, block, BLOCK_SAMPLES / decoder->channels),
                             samples + count * decoder->channels, capacity - count);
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
