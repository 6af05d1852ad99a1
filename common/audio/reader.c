#include "common/audio/reader.h"

#include <string.h>

#include "common/audio/detect.h"
#include "common/audio/sample.h"
#include "common/audio/sndfile_io.h"
#include "common/base/memory.h"

enum {
    BATCH_SAMPLES = 8192,
    MAX_CHANNELS = 32
};

/* Copies of one channel drift apart under dither and lossy coding, by less than the sum of these;
 * two legs of a call differ by all of their power. */
#define SAME_CHANNEL_POWER_SHARE 0.02
#define SAME_CHANNEL_NOISE_POWER (12.0 * 12.0)

struct AudioReader {
    const char *name;
    SndfileInput input;
    SNDFILE *file;
    SF_INFO info;
    Decoder *decoder;
    unsigned channel; /* as in AudioOptions */
    bool resampled;
    float gain;
    uint64_t frames_read;
    double energy, difference_energy; /* of the first channel, and of the others from it */
    bool drained, ended;              /* the file, and then the decoder, has no more */

    const uint8_t *pending; /* what the decoder has yet to take of `mono` */
    size_t pending_size;
    int16_t mono[BATCH_SAMPLES];
    float interleaved[BATCH_SAMPLES];
};

static bool check_codec(const SF_INFO *info, Error *error)
{
    static const int READABLE[] = {
        SF_FORMAT_PCM_S8,    SF_FORMAT_PCM_U8,         SF_FORMAT_PCM_16,  SF_FORMAT_PCM_24,
        SF_FORMAT_PCM_32,    SF_FORMAT_FLOAT,          SF_FORMAT_DOUBLE,  SF_FORMAT_ULAW,
        SF_FORMAT_ALAW,      SF_FORMAT_GSM610,         SF_FORMAT_G721_32, SF_FORMAT_G723_24,
        SF_FORMAT_G723_40,   SF_FORMAT_MS_ADPCM,       SF_FORMAT_VORBIS,  SF_FORMAT_OPUS,
        SF_FORMAT_IMA_ADPCM, SF_FORMAT_MPEG_LAYER_III,
    };
    SF_FORMAT_INFO codec = {.format = info->format & SF_FORMAT_SUBMASK};
    for (size_t i = 0; i < COUNT_OF(READABLE); i++)
        if (READABLE[i] == codec.format)
            return true;
    sf_command(NULL, SFC_GET_FORMAT_INFO, &codec, sizeof codec);
    return error_set(error, "%s cannot be read; " CONVERSION_ADVICE,
                     codec.name ? codec.name : "its codec");
}

static bool check_channels(const AudioReader *reader, Error *error)
{
    const int channels = reader->info.channels;
    if (channels > MAX_CHANNELS)
        return error_set(error, "it has %d channels; the limit is %d", channels, MAX_CHANNELS);
    if (reader->channel > (unsigned)channels)
        return error_set(error, "there is no channel %u; it has %d", reader->channel, channels);
    return true;
}

/* Floating-point files may be on any scale, so louder ones are turned down instead of clipped. */
static float find_gain(const AudioReader *reader)
{
    const int codec = reader->info.format & SF_FORMAT_SUBMASK;
    double peak = 1;
    if (codec == SF_FORMAT_FLOAT || codec == SF_FORMAT_DOUBLE)
        sf_command(reader->file, SFC_CALC_SIGNAL_MAX, &peak, sizeof peak);
    return (float)(SAMPLE_FULL_SCALE / fmax(peak, 1));
}

static bool start(AudioReader *reader, const char *path, const AudioOptions *options, Error *error)
{
    SndfileInput *input = &reader->input;
    if (!source_open(&input->source, path, error) ||
        !container_detect(&input->source, options, &input->container, error))
        return false;
    reader->file = sndfile_open(input, &reader->info, error);
    if (!reader->file || !check_codec(&reader->info, error) || !check_channels(reader, error))
        return false;
    reader->gain = find_gain(reader);
    reader->resampled = !options->keep_rate && reader->info.samplerate != AUDIO_RATE_HZ;
    reader->decoder =
        decoder_new(ENCODING_S16LE,
                    reader->resampled ? (uint32_t)reader->info.samplerate : AUDIO_RATE_HZ, error);
    return reader->decoder != NULL;
}

AudioReader *audio_reader_open(const char *path, const AudioOptions *options, Error *error)
{
    const AudioOptions chosen = options ? *options : (AudioOptions){0};
    AudioReader *reader = memory_new(1, sizeof *reader, error);
    if (!reader)
        return NULL;
    reader->name = strcmp(path, "-") == 0 ? "standard input" : path;
    reader->channel = chosen.channel;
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
    if (reader->file)
        sf_close(reader->file);
    source_close(&reader->input.source);
    decoder_free(reader->decoder);
    free(reader);
}

static bool check_channels_agree(AudioReader *reader, size_t frames, Error *error)
{
    const size_t channels = (size_t)reader->info.channels;
    if (reader->channel || channels == 1)
        return true;
    for (const float *frame = reader->interleaved; frames > 0; frames--, frame += channels) {
        const double first = frame[0] * reader->gain;
        reader->energy += first * first;
        for (size_t i = 1; i < channels; i++) {
            const double difference = frame[i] * reader->gain - first;
            reader->difference_energy += difference * difference;
        }
    }
    const double allowed = SAME_CHANNEL_POWER_SHARE * reader->energy +
                           SAME_CHANNEL_NOISE_POWER * (double)reader->frames_read;
    return reader->difference_energy <= allowed * (double)(channels - 1) ||
           error_set(error, "its %zu channels differ; pick the caller's with --channel N (from 1)",
                     channels);
}

static bool take_channel(AudioReader *reader, size_t frames, Error *error)
{
    const size_t channels = (size_t)reader->info.channels;
    const float *samples = reader->interleaved + (reader->channel ? reader->channel - 1 : 0);
    for (size_t i = 0; i < frames; i++) {
        const float value = samples[i * channels] * reader->gain;
        if (!isfinite(value))
            return error_set(error, "it holds samples that are not numbers (NaN or infinity)");
        reader->mono[i] = sample_round(value);
    }
    reader->pending = (const uint8_t *)reader->mono;
    reader->pending_size = frames * sizeof *reader->mono;
    return true;
}

static uint64_t frames_unread(const AudioReader *reader)
{
    return container_frames_ready(&reader->input.container, &reader->input.source) -
           reader->frames_read;
}

static bool needs_input(const AudioReader *reader)
{
    const SndfileInput *input = &reader->input;
    return !input->source.ended && frames_unread(reader) == 0 &&
           input->source.size < input->container.body_offset + input->container.body_size;
}

static bool read_batch(AudioReader *reader, Error *error)
{
    Source *source = &reader->input.source;
    if (needs_input(reader) && !source_fill(source, source->size + 1, error))
        return false;
    if (needs_input(reader))
        return true;
    const uint64_t wanted =
        MIN(frames_unread(reader), BATCH_SAMPLES / (size_t)reader->info.channels);
    const size_t frames =
        (size_t)sf_readf_float(reader->file, reader->interleaved, (sf_count_t)wanted);
    if (source->read_errno)
        return error_set(error, "%s", strerror(source->read_errno));
    reader->drained = frames == 0;
    reader->frames_read += frames;
    if (reader->frames_read == 0 && sf_error(reader->file))
        return error_set(error, "it is damaged (%s)", sf_strerror(reader->file));
    if (reader->frames_read > (uint64_t)reader->info.samplerate * AUDIO_MAX_HOURS * 3600)
        return error_set(error, "longer than the limit of %d hours", AUDIO_MAX_HOURS);
    return take_channel(reader, frames, error) && check_channels_agree(reader, frames, error);
}

bool audio_reader_read(AudioReader *reader, int16_t *samples, size_t capacity, size_t *count,
                       Error *error)
{
    if (!reader->drained && reader->pending_size == 0 && !read_batch(reader, error))
        return error_wrap(error, "%s", reader->name);
    if (reader->drained) {
        *count = decoder_flush(reader->decoder, samples, capacity);
        reader->ended = *count == 0;
    } else {
        *count = decoder_read(reader->decoder, &reader->pending, &reader->pending_size, samples,
                              capacity);
    }
    return !reader->resampled || !decoder_wrong_format(reader->decoder) ||
           error_set(error, "%s: its samples are not audio in the encoding that it states",
                     reader->name);
}

int audio_reader_awaited_fd(const AudioReader *reader)
{
    const bool waits = !reader->drained && reader->pending_size == 0 && needs_input(reader);
    return waits ? reader->input.source.fd : -1;
}

bool audio_reader_ended(const AudioReader *reader)
{
    return reader->ended;
}
