#include "common/audio/reader.h"

#include <string.h>

#include "common/audio/frames.h"
#include "common/audio/sample.h"
#include "common/base/memory.h"

enum {
    BATCH_SAMPLES = 8192,
    PIECE_SAMPLES = 2 * BATCH_SAMPLES, /* a batch, and what a resampler held back */
    MAX_CHANNELS = 32
};

/* Copies of one channel drift apart under dither and lossy coding, by less than the sum of these;
 * two legs of a call differ by all of their power. */
#define SAME_CHANNEL_POWER_SHARE 0.02
#define SAME_CHANNEL_NOISE_POWER (12.0 * 12.0)

typedef struct {
    Decoder *decoder; /* NULL for a far channel that was not asked for */
    int16_t samples[PIECE_SAMPLES];
} Leg;

struct AudioReader {
    const char *name;
    AudioPart part;
    Frames frames;
    uint64_t first_frame, end_frame;
    bool resampled, ended;
    double energy, difference_energy; /* of the first channel, and of the others from it */
    Leg near, far;
    float interleaved[BATCH_SAMPLES];
};

static bool choose_channels(AudioPart *part, unsigned channels, Error *error)
{
    const unsigned highest = MAX(part->channel, part->far_channel);
    if (channels > MAX_CHANNELS)
        return error_set(error, "it has %u channels; the limit is %d", channels, MAX_CHANNELS);
    if (highest > channels)
        return error_set(error, "there is no channel %u; it has %u", highest, channels);
    if (part->far_channel && !part->channel && channels == 2)
        part->channel = 3 - part->far_channel;
    return !part->far_channel || (part->channel && part->channel != part->far_channel) ||
           error_set(error, "the caller needs a channel other than the far one; give --channel N");
}

static bool start(AudioReader *reader, const char *path, const AudioOptions *options, Error *error)
{
    AudioPart *part = &reader->part;
    if (!frames_open(&reader->frames, path, options, error) ||
        !choose_channels(part, (unsigned)reader->frames.info.channels, error))
        return false;
    if (part->end_seconds != 0 && part->end_seconds <= part->start_seconds)
        return error_set(error, "the end, %g s, must come after the start, %g s", part->end_seconds,
                         part->start_seconds);
    const uint32_t rate_hz = (uint32_t)reader->frames.info.samplerate;
    reader->first_frame = (uint64_t)llround(part->start_seconds * rate_hz);
    reader->end_frame =
        part->end_seconds != 0 ? (uint64_t)llround(part->end_seconds * rate_hz) : UINT64_MAX;
    reader->resampled = rate_hz != AUDIO_RATE_HZ && !options->keep_rate;
    const uint32_t from_hz = reader->resampled ? rate_hz : AUDIO_RATE_HZ;
    return (reader->near.decoder = decoder_new(ENCODING_S16LE, from_hz, error)) &&
           (!part->far_channel ||
            (reader->far.decoder = decoder_new(ENCODING_S16LE, from_hz, error)));
}

AudioReader *audio_reader_open(const char *path, const AudioOptions *options, Error *error)
{
    const AudioOptions chosen = options ? *options : (AudioOptions){0};
    AudioReader *reader = memory_new(1, sizeof *reader, error);
    if (!reader)
        return NULL;
    reader->name = strcmp(path, "-") == 0 ? "standard input" : path;
    reader->part = chosen.part;
    if (start(reader, path, &chosen, error))
        return reader;
    error_add_context(error, "%s", reader->name);
    audio_reader_close(reader);
    return NULL;
}

void audio_reader_close(AudioReader *reader)
{
    if (!reader)
        return;
    frames_close(&reader->frames);
    decoder_free(reader->near.decoder);
    decoder_free(reader->far.decoder);
    free(reader);
}

static bool check_channels_agree(AudioReader *reader, const float *frame, size_t count,
                                 Error *error)
{
    const size_t channels = (size_t)reader->frames.info.channels;
    if (reader->part.channel || channels == 1)
        return true;
    for (; count > 0; count--, frame += channels) {
        const double first = frame[0] * reader->frames.gain;
        reader->energy += first * first;
        for (size_t i = 1; i < channels; i++) {
            const double difference = frame[i] * reader->frames.gain - first;
            reader->difference_energy += difference * difference;
        }
    }
    const double allowed = SAME_CHANNEL_POWER_SHARE * reader->energy +
                           SAME_CHANNEL_NOISE_POWER * (double)reader->frames.count;
    return reader->difference_energy <= allowed * (double)(channels - 1) ||
           error_set(error, "its %zu channels differ; pick the caller's with --channel N (from 1)",
                     channels);
}

/* Resamples the channel that starts at `samples` into the leg's own. */
static bool take_channel(const AudioReader *reader, const float *samples, size_t count, Leg *leg,
                         size_t *taken, Error *error)
{
    int16_t mono[BATCH_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        const float value = samples[i * (size_t)reader->frames.info.channels] * reader->frames.gain;
        if (!isfinite(value))
            return error_set(error, "it holds samples that are not numbers (NaN or infinity)");
        mono[i] = sample_round(value);
    }
    *taken = decoder_read(leg->decoder, &(const uint8_t *){(const uint8_t *)mono},
                          &(size_t){count * sizeof *mono}, leg->samples, PIECE_SAMPLES);
    for (size_t tail = reader->ended; tail; *taken += tail)
        tail = decoder_flush(leg->decoder, leg->samples + *taken, PIECE_SAMPLES - *taken);
    return true;
}

static bool read_piece(AudioReader *reader, Legs *piece, Error *error)
{
    Frames *frames = &reader->frames;
    const AudioPart *part = &reader->part;
    const size_t channels = (size_t)frames->info.channels;
    const uint64_t before = frames->count;
    size_t count;
    if (!frames_read(frames, reader->interleaved, BATCH_SAMPLES / channels, &count, error))
        return false;
    if (frames->count > (uint64_t)frames->info.samplerate * AUDIO_MAX_SECONDS)
        return error_set(error, "longer than the limit of %d hours", AUDIO_MAX_SECONDS / 3600);
    if (frames->ended && reader->first_frame && frames->count <= reader->first_frame)
        return error_set(error, "the start is at %g s, but the audio ends at %.1f s",
                         part->start_seconds, (double)frames->count / frames->info.samplerate);
    reader->ended = frames->ended || frames->count >= reader->end_frame;
    const uint64_t end = MIN(frames->count, reader->end_frame);
    const uint64_t first = MIN(MAX(before, reader->first_frame), end);
    const float *samples = reader->interleaved + (first - before) * channels;
    return take_channel(reader, samples + MAX(part->channel, 1) - 1, end - first, &reader->near,
                        &piece->count, error) &&
           (!piece->far || take_channel(reader, samples + part->far_channel - 1, end - first,
                                        &reader->far, &piece->count, error)) &&
           check_channels_agree(reader, samples, end - first, error) &&
           (!reader->resampled || !decoder_wrong_format(reader->near.decoder) ||
            error_set(error, "its samples are not audio in the encoding that it states"));
}

bool audio_reader_read(AudioReader *reader, Legs *piece, Error *error)
{
    *piece = (Legs){reader->near.samples, reader->far.decoder ? reader->far.samples : NULL, 0};
    return read_piece(reader, piece, error) || error_wrap(error, "%s", reader->name);
}

int audio_reader_awaited_fd(const AudioReader *reader)
{
    return frames_need_input(&reader->frames) ? reader->frames.source.pipe_fd : -1;
}

bool audio_reader_ended(const AudioReader *reader)
{
    return reader->ended;
}
