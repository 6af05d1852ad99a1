#include "common/audio/container.h"

#include <endian.h>
#include <sndfile.h>
#include <string.h>

#include "common/audio/ogg.h"
#include "common/base/memory.h"

#define S16LE (SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE)

enum {
    MAGIC_BYTES = 12,
    MAX_SKIPS = 1000,       /* over tags, padding or chunks */
    MAX_COUNT = 0x7ffff000, /* of a header's bytes and frames: libsndfile uses an int */
    GSM_FRAME_BYTES = 33,
};

/* Asterisk's formats without a header. Its .raw is left out, as others save any rate that way. */
typedef struct {
    const char *extensions; /* each between spaces */
    int format;
    uint32_t rate_hz, block_bytes, block_frames;
    const char *ffmpeg_options[5];
} RawFormat;

static const RawFormat RAW_FORMATS[] = {
    [ENCODING_S16LE] = {" sln slin ", S16LE, 8000, 2, 1, {0}},
    [ENCODING_ULAW] = {" ulaw ul mu ulw pcm ", SF_FORMAT_ULAW, 8000, 1, 1, {0}},
    [ENCODING_ALAW] = {" alaw al alw ", SF_FORMAT_ALAW, 8000, 1, 1, {0}},
    {" gsm ", SF_FORMAT_GSM610, 8000, GSM_FRAME_BYTES, 160, {0}},
    {" vox ", SF_FORMAT_VOX_ADPCM, 8000, 1, 2, {0}},
    {" sln12 ", S16LE, 12000, 2, 1, {0}},
    {" sln16 ", S16LE, 16000, 2, 1, {0}},
    {" sln24 ", S16LE, 24000, 2, 1, {0}},
    {" sln32 ", S16LE, 32000, 2, 1, {0}},
    {" sln44 ", S16LE, 44100, 2, 1, {0}},
    {" sln48 ", S16LE, 48000, 2, 1, {0}},
    {" sln96 ", S16LE, 96000, 2, 1, {0}},
    {" sln192 ", S16LE, 192000, 2, 1, {0}},
    {" g722 ", .ffmpeg_options = {"-f", "g722"}},
    {" g723 ", .ffmpeg_options = {"-f", "g723_1"}},
    {" g729 ", .ffmpeg_options = {"-f", "g729"}},
    {" g726-16 ", .ffmpeg_options = {"-f", "g726le", "-code_size", "2"}},
    {" g726-24 ", .ffmpeg_options = {"-f", "g726le", "-code_size", "3"}},
    {" g726-32 ", .ffmpeg_options = {"-f", "g726le", "-code_size", "4"}},
    {" g726-40 ", .ffmpeg_options = {"-f", "g726le", "-code_size", "5"}},
};

static const RawFormat *find_raw_format(const char *path)
{
    const char *dot = strrchr(path, '.');
    char word[16];
    snprintf(word, sizeof word, " %s ", dot ? dot + 1 : "");
    for (const RawFormat *raw = RAW_FORMATS; raw < RAW_FORMATS + COUNT_OF(RAW_FORMATS); raw++)
        if (strcasestr(raw->extensions, word))
            return raw;
    return NULL;
}

/* A declared length of 0, or one past the end, means all that follows. */
static bool set_length(Source *source, Container *container, uint64_t declared, Error *error)
{
    const uint64_t block_bytes = MAX(container->block_bytes, 1);
    const uint64_t most = MAX_COUNT / MAX(block_bytes, container->block_frames) * block_bytes;
    if (!source_fill(source, container->block_bytes ? 0 : SOURCE_ALL, error))
        return false;
    uint64_t length = declared && declared != UINT32_MAX ? declared : SOURCE_ALL;
    if (source->ended)
        length = MIN(length, source->size - MIN(source->size, container->audio_start));
    container->too_long = length > most;
    container->length = (uint32_t)MIN(length, most);
    container->end = container->audio_start + container->length;
    return true;
}

static bool describe_raw(Source *source, const RawFormat *raw, Container *container, Error *error)
{
    *container = (Container){
        .decoder = raw->format ? DECODE_WITH_SNDFILE : DECODE_WITH_FFMPEG,
        .recognised = true,
        .block_bytes = raw->block_bytes,
        .block_frames = raw->block_frames,
        .raw_format = SF_FORMAT_RAW | raw->format,
        .raw_rate_hz = raw->rate_hz,
        .ffmpeg_options = raw->format ? NULL : raw->ffmpeg_options,
    };
    return set_length(source, container, 0, error);
}

static bool describe_au(Source *source, Container *container, Error *error)
{
    static const uint8_t SAMPLE_BYTES[] = {[1] = 1, [2] = 1, [3] = 2, [4] = 3, [5] = 4, [27] = 1};
    struct {
        uint32_t magic, offset, length, encoding, rate_hz, channels;
    } header;
    if (!source_peek(source, container->start, &header, sizeof header, error))
        return false;
    const uint32_t encoding = be32toh(header.encoding);
    if (encoding < COUNT_OF(SAMPLE_BYTES))
        container->block_bytes = SAMPLE_BYTES[encoding] * MIN(be32toh(header.channels), UINT16_MAX);
    container->block_frames = 1;
    container->audio_start = container->start + MAX(be32toh(header.offset), sizeof header);
    container->length_offset = container->start + 8;
    const bool set = set_length(source, container, be32toh(header.length), error);
    container->length = htobe32(container->length);
    return set;
}

typedef struct {
    uint16_t tag, channels;
    uint32_t rate_hz, bytes_per_second;
    uint16_t block_bytes, sample_bits, extension_bytes, block_frames;
    uint32_t channel_mask;
    uint16_t extensible_tag;
} WavFormat;

static void set_wav_codec(const WavFormat *format, Container *container)
{
    static const char *const G729[] = {"-c:a", "g729", NULL};
    const uint32_t frame_bytes = format->channels * howmany(format->sample_bits, 8U);
    switch (format->tag == 0xfffe ? format->extensible_tag : format->tag) {
    case 0x01: /* PCM; with padded samples, libsndfile looks at all of them to tell their kind */
    case 0x06: /* A-law */
    case 0x07: /* mu-law */
        container->block_bytes = format->block_bytes == frame_bytes ? frame_bytes : 0;
        container->block_frames = 1;
        break;
    case 0x02: /* MS ADPCM */
    case 0x11: /* IMA ADPCM */
    case 0x31: /* GSM 6.10 */
        container->block_bytes = format->block_bytes;
        container->block_frames = format->block_frames;
        break;
    case 0x55:
        container->decoder = DECODE_WITH_MPG123;
        container->start = container->audio_start;
        break;
    case 0x133: /* G.729A, under a tag that ffmpeg does not know */
        container->ffmpeg_options = G729;
    }
}

static bool describe_wav(Source *source, Container *container, Error *error)
{
    struct {
        char name[4];
        uint32_t size;
    } chunk;
    WavFormat format = {0};
    uint64_t at = container->start, rf64_length = 0;
    bool read = source_peek(source, at, &chunk, sizeof chunk, error);
    container->rf64 = memcmp(chunk.name, "RF64", 4) == 0;
    container->next_file = at + sizeof chunk + chunk.size;
    at += MAGIC_BYTES;
    for (size_t i = 0; read && i < MAX_SKIPS; i++) {
        read = source_peek(source, at, &chunk, sizeof chunk, error);
        at += sizeof chunk;
        if (read && memcmp(chunk.name, "data", 4) == 0) {
            container->audio_start = at;
            container->length_offset = at - sizeof chunk.size;
            set_wav_codec(&format, container);
            return set_length(source, container, rf64_length ? rf64_length : chunk.size, error);
        }
        if (read && memcmp(chunk.name, "fmt ", 4) == 0)
            read = source_peek(source, at, &format, MIN(chunk.size, sizeof format), error);
        if (read && memcmp(chunk.name, "ds64", 4) == 0)
            read = source_peek(source, at + 8, &rf64_length, sizeof rf64_length, error);
        at += ROUND_UP((uint64_t)chunk.size, 2);
    }
    return read && error_set(error, "a damaged WAV file: it ends before its audio starts");
}

/* libsndfile stops at the end of the first of several joined files, where ffmpeg goes on. */
static bool describe_unless_joined(Source *source, Container *container, Error *error)
{
    char start[6], bytes[65536];
    if (!source_fill(source, SOURCE_ALL, error) ||
        !source_peek(source, container->start, start, sizeof start, error))
        return false;
    size_t size;
    for (uint64_t at = container->start + 1;
         (size = source_read(source, at, bytes, sizeof bytes)) >= sizeof start;
         at += size - sizeof start + 1)
        if (memmem(bytes, size, start, sizeof start))
            container->decoder = DECODE_WITH_FFMPEG;
    return true;
}

static bool describe_ogg(Source *source, Container *container, Error *error)
{
    return describe_unless_joined(source, container, error) &&
           ogg_check_pages(source, container->start, error);
}

/* ffmpeg logs an error for each frame that stands for silence, and leaves it out. */
static bool describe_amr(Source *source, Container *container, Error *error)
{
    static const char *const OPTIONS[] = {"-v", "fatal", "-max_error_rate", "1", NULL};
    container->decoder = DECODE_WITH_FFMPEG;
    container->ffmpeg_options = OPTIONS;
    return source_fill(source, SOURCE_ALL, error);
}

typedef struct {
    const char *name;
    const char *magic; /* '?' matches any byte */
    bool (*describe)(Source *source, Container *container, Error *error);
} Format;

/* libsndfile's parsers run as a file is opened, so it gets no format that is not here. */
static const Format FORMATS[] = {
    {"WAV", "RIFF????WAVE", describe_wav}, {"RF64", "RF64????WAVE", describe_wav},
    {"WAV", "RIFX????WAVE", NULL},         {"AMR", "#!AMR", describe_amr},
    {"AU", ".snd", describe_au},           {"SPHERE", "NIST_1A\n", NULL},
    {"AIFF", "FORM????AIF", NULL},         {"FLAC", "fLaC", describe_unless_joined},
    {"Ogg", "OggS", describe_ogg},
};

static const Format *find_format(const uint8_t magic[MAGIC_BYTES])
{
    for (const Format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++) {
        size_t i = 0;
        while (format->magic[i] && (format->magic[i] == '?' || format->magic[i] == (char)magic[i]))
            i++;
        if (!format->magic[i])
            return format;
    }
    return NULL;
}

/* Every GSM frame starts with the digit 0xd; so does nearly every byte of quiet A-law. */
static bool looks_like_gsm(const uint8_t *bytes, size_t size)
{
    size_t marked = 0;
    for (size_t i = 0; i < size; i++) {
        if (i % GSM_FRAME_BYTES == 0 && bytes[i] >> 4 != 0xd)
            return false;
        marked += bytes[i] >> 4 == 0xd;
    }
    return size >= 8 * GSM_FRAME_BYTES && marked < size / 2;
}

/* Leaves `*at` after any ID3 tags and zeros, and the bytes from there in `bytes`. */
static bool skip_tags(Source *source, uint64_t *at, uint8_t *bytes, size_t size, Error *error)
{
    for (size_t skips = 0; source_peek(source, *at, bytes, size, error); skips++) {
        uint64_t length = 0;
        if (memcmp(bytes, "ID3", 3) == 0) {
            for (size_t i = 6; i < 10; i++)
                length = length << 7 | (bytes[i] & 0x7f);
            length += bytes[5] & 0x10 ? 20 : 10; /* its header, and perhaps a footer */
        } else {
            while (length < size && !bytes[length])
                length++;
        }
        if (!length || skips == MAX_SKIPS)
            return true;
        *at += length;
    }
    return false;
}

static bool describe(Source *source, const char *path, const AudioOptions *options,
                     Container *container, Error *error)
{
    uint8_t bytes[62 * GSM_FRAME_BYTES];
    if (!source_peek(source, 0, bytes, MAGIC_BYTES, error))
        return false;
    const Format *format = find_format(bytes);
    const RawFormat *named = find_raw_format(path);
    if (options->raw && format)
        return error_set(error, "it has a header (%s), so leave out --raw", format->name);
    if (options->raw) {
        RawFormat raw = RAW_FORMATS[options->encoding];
        if (options->rate_hz || (named && named->format == raw.format))
            raw.rate_hz = options->rate_hz ? options->rate_hz : named->rate_hz;
        return describe_raw(source, &raw, container, error);
    }
    if (source->size == 0)
        return error_set(error, "it is empty");
    if (!format && named)
        return describe_raw(source, named, container, error);
    if (!format && !skip_tags(source, &container->start, bytes, sizeof bytes, error))
        return false;
    format = find_format(bytes);
    const bool mp3 = bytes[0] == 0xff && (bytes[1] & 0xe6) == 0xe2;
    container->decoder = format ? DECODE_WITH_SNDFILE
                         : mp3  ? DECODE_WITH_MPG123
                                : DECODE_WITH_FFMPEG;
    container->recognised = format != NULL;
    if (!format && !container->start && looks_like_gsm(bytes, MIN(source->size, sizeof bytes)))
        return describe_raw(source, find_raw_format(".gsm"), container, error);
    return !format || !format->describe || format->describe(source, container, error);
}

bool container_detect(Source *source, const char *path, const AudioOptions *options,
                      Container *container, Error *error)
{
    *container = (Container){.end = SOURCE_ALL};
    if (!describe(source, path, options, container, error) ||
        !source_fill(source,
                     container->block_bytes ? container->audio_start + container->block_bytes
                                            : SOURCE_ALL,
                     error))
        return false;
    if (source->ended)
        container->end = MIN(container->end, source->size);
    return true;
}
