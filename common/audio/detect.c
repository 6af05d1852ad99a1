#include "common/audio/detect.h"

#include <endian.h>
#include <sndfile.h>
#include <string.h>

#include "common/audio/wav.h"
#include "common/base/memory.h"

enum {
    MAGIC_BYTES = 12,
    SNIFF_BYTES = 2048, /* holds a SPHERE header, or an MP3 frame and the start of the next */
    ID3_HEADER_BYTES = 10,
    MAX_ID3_TAGS = 8,
    OGG_BEGINS_STREAM = 2,
    GSM_FRAME_BYTES = 33,
    GSM_FRAME_SAMPLES = 160,
    GSM_MIN_FRAMES = 8
};

typedef struct {
    uint32_t magic, offset, size, encoding, rate_hz, channels;
} AuHeader;

typedef struct {
    uint8_t magic[4], version, flags, counters[20], segments, segment_bytes[UINT8_MAX];
} OggPage;

static bool describe_whole(Source *source, Container *container, Error *error)
{
    return container_set_body(container, source, 0, error);
}

static bool describe_au(Source *source, Container *container, Error *error)
{
    static const uint8_t SAMPLE_BYTES[] = {[1] = 1, [2] = 1, [3] = 2, [4] = 3, [5] = 4, [27] = 1};
    AuHeader header;
    if (!source_peek(source, container->body_offset, &header, sizeof header, error))
        return false;
    const uint32_t encoding = be32toh(header.encoding);
    if (encoding < COUNT_OF(SAMPLE_BYTES))
        container->block_bytes = SAMPLE_BYTES[encoding] * MIN(be32toh(header.channels), UINT16_MAX);
    container->block_frames = 1;
    container->body_offset += MAX(be32toh(header.offset), sizeof header);
    if (!container_set_body(container, source, be32toh(header.size), error))
        return false;
    header.offset = htobe32(sizeof header);
    header.size = htobe32((uint32_t)container->body_size);
    memcpy(container->header, &header, sizeof header);
    container->header_size = sizeof header;
    return true;
}

static bool describe_sphere(Source *source, Container *container, Error *error)
{
    char header[1024];
    if (!source_peek(source, container->body_offset, header, sizeof header, error))
        return false;
    if (memmem(header, sizeof header, "embedded-shorten", strlen("embedded-shorten")))
        return error_set(error, "SPHERE compressed with shorten cannot be read; convert it with: "
                                "sph2pipe -f wav FILE OUT.wav");
    return describe_whole(source, container, error);
}

/* libsndfile stops at the end of a chain's first stream. A chain has a page that begins a stream
 * after one that does not. */
static bool describe_ogg(Source *source, Container *container, Error *error)
{
    if (!describe_whole(source, container, error))
        return false;
    OggPage page = {0};
    bool under_way = false;
    for (uint64_t offset = container->body_offset;
         source_read(source, offset, &page, sizeof page) > offsetof(OggPage, segment_bytes) &&
         memcmp(page.magic, "OggS", sizeof page.magic) == 0;) {
        if (under_way && page.flags & OGG_BEGINS_STREAM)
            return error_set(
                error,
                "it is a chain of Ogg streams, as from joining files with cat; " CONVERSION_ADVICE);
        under_way = !(page.flags & OGG_BEGINS_STREAM);
        offset += offsetof(OggPage, segment_bytes) + page.segments;
        for (size_t i = 0; i < page.segments; i++)
            offset += page.segment_bytes[i];
    }
    return true;
}

/* Without a tag in front, libsndfile looks for resource forks in the working directory. */
static bool describe_mp3(Source *source, Container *container, Error *error)
{
    static const uint8_t EMPTY_TAG[ID3_HEADER_BYTES + 16] = {'I', 'D', '3', 3, [9] = 16};
    memcpy(container->header, EMPTY_TAG, sizeof EMPTY_TAG);
    container->header_size = sizeof EMPTY_TAG;
    return describe_whole(source, container, error);
}

static bool describe_raw(Source *source, const AudioOptions *options, Container *container,
                         Error *error)
{
    static const int SUBTYPES[] = {
        [ENCODING_S16LE] = SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE,
        [ENCODING_ULAW] = SF_FORMAT_ULAW,
        [ENCODING_ALAW] = SF_FORMAT_ALAW,
    };
    container->raw_format = SF_FORMAT_RAW | SUBTYPES[options->encoding];
    container->raw_rate_hz = options->rate_hz ? options->rate_hz : AUDIO_RATE_HZ;
    container->block_bytes = options->encoding == ENCODING_S16LE ? 2 : 1;
    container->block_frames = 1;
    return container_set_body(container, source, 0, error);
}

static bool describe_gsm(Source *source, Container *container, Error *error)
{
    container->raw_format = SF_FORMAT_RAW | SF_FORMAT_GSM610;
    container->raw_rate_hz = AUDIO_RATE_HZ;
    container->block_bytes = GSM_FRAME_BYTES;
    container->block_frames = GSM_FRAME_SAMPLES;
    return container_set_body(container, source, 0, error);
}

typedef struct {
    const char *name;
    const char *magic;                                                    /* '?' matches any byte */
    bool (*describe)(Source *source, Container *container, Error *error); /* NULL: unreadable */
} Format;

static const Format FORMATS[] = {
    {"WAV", "RIFF????WAVE", wav_describe},
    {"AU", ".snd", describe_au},
    {"SPHERE", "NIST_1A\n", describe_sphere},
    {"FLAC", "fLaC", describe_whole},
    {"Ogg", "OggS", describe_ogg},
    {"RF64", "RF64????WAVE", wav_describe},
    {"AIFF", "FORM????AIF", describe_whole},
    {"big-endian WAV", "RIFX????WAVE", NULL},
    {"Wave64", "riff.\x91", NULL},
    {"AMR", "#!AMR", NULL},
    {"MP4 or M4A", "????ftyp", NULL},
    {"WebM or Matroska", "\x1a\x45\xdf\xa3", NULL},
    {"WMA", "\x30\x26\xb2\x75", NULL},
    {"CAF", "caff", NULL},
};

static const Format *find_format(const char magic[MAGIC_BYTES])
{
    for (const Format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++) {
        size_t i = 0;
        while (format->magic[i] && (format->magic[i] == '?' || format->magic[i] == magic[i]))
            i++;
        if (!format->magic[i])
            return format;
    }
    return NULL;
}

/* The size of the MPEG layer III frame that starts here, or 0 if none does. */
static size_t mp3_frame_bytes(const uint8_t *header)
{
    static const uint16_t KBPS[2][16] = {
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
    };
    static const uint16_t RATES_HZ[4][4] = {
        {11025, 12000, 8000}, {0}, {22050, 24000, 16000}, {44100, 48000, 32000}};
    const size_t version = (header[1] >> 3) & 3, mpeg1 = version == 3;
    const size_t kbps = KBPS[mpeg1][header[2] >> 4];
    const size_t rate_hz = RATES_HZ[version][(header[2] >> 2) & 3];
    if (header[0] != 0xff || (header[1] & 0xe6) != 0xe2 || !kbps || !rate_hz)
        return 0;
    return (mpeg1 ? 144000 : 72000) * kbps / rate_hz + ((header[2] >> 1) & 1);
}

/* Quiet mu-law can pass for one frame header, so ask for a second like it. */
static bool looks_like_mp3(const uint8_t bytes[SNIFF_BYTES])
{
    const size_t size = mp3_frame_bytes(bytes);
    return size && mp3_frame_bytes(bytes + size) && bytes[size + 1] == bytes[1];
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
    return size >= GSM_MIN_FRAMES * GSM_FRAME_BYTES && marked < size / 2;
}

static bool describe_without_magic(Source *source, Container *container, Error *error)
{
    uint8_t bytes[SNIFF_BYTES];
    if (!source_peek(source, container->body_offset, bytes, sizeof bytes, error))
        return false;
    if (looks_like_mp3(bytes))
        return describe_mp3(source, container, error);
    if (container->body_offset == 0 && looks_like_gsm(bytes, MIN(source->size, sizeof bytes)))
        return describe_gsm(source, container, error);
    return error_set(error, "not a known audio format. For audio without a header, give --raw "
                            "ulaw|alaw|s16le and --rate; otherwise " CONVERSION_ADVICE);
}

/* Reads the magic that follows any ID3 tags, and leaves `*offset` at it. */
static bool read_magic(Source *source, uint64_t *offset, char magic[MAGIC_BYTES], Error *error)
{
    for (size_t tags = 0; source_peek(source, *offset, magic, MAGIC_BYTES, error); tags++) {
        if (tags == MAX_ID3_TAGS || memcmp(magic, "ID3", 3) != 0)
            return true;
        uint64_t size = 0;
        for (size_t i = 6; i < ID3_HEADER_BYTES; i++)
            size = size << 7 | (magic[i] & 0x7f);
        const bool has_footer = magic[5] & 0x10;
        *offset += size + (has_footer ? 2 * ID3_HEADER_BYTES : ID3_HEADER_BYTES);
    }
    return false;
}

bool container_detect(Source *source, const AudioOptions *options, Container *container,
                      Error *error)
{
    *container = (Container){0};
    char magic[MAGIC_BYTES];
    if (options->raw ? !source_peek(source, 0, magic, sizeof magic, error)
                     : !read_magic(source, &container->body_offset, magic, error))
        return false;
    const Format *format = find_format(magic);
    if (options->raw)
        return format ? error_set(error, "it has a header (%s), so leave out --raw", format->name)
                      : describe_raw(source, options, container, error);
    if (source->size == 0)
        return error_set(error, "it is empty");
    if (!format)
        return describe_without_magic(source, container, error);
    if (!format->describe)
        return error_set(error, "%s cannot be read; " CONVERSION_ADVICE, format->name);
    return format->describe(source, container, error);
}
