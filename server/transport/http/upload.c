#include "server/transport/http/upload.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    RIFF_HEADER_BYTES = 12,
    CHUNK_HEADER_BYTES = 8,
    TAG_PCM = 1,
    TAG_FLOAT = 3,
    TAG_ALAW = 6,
    TAG_ULAW = 7,
    TAG_EXTENSIBLE = 0xfffe,
    STREAMED_DATA_BYTES = 0x7ffff000 /* from here on, or 0: the writer did not know the length */
};

static uint32_t field(const Upload *upload, size_t offset, size_t size)
{
    uint32_t value = 0;
    memcpy(&value, upload->header + offset, size);
    return value;
}

static bool has_mark(const Upload *upload, size_t offset, const char *mark)
{
    return memcmp(upload->header + offset, mark, 4) == 0;
}

static bool take_riff_header(Upload *upload, Error *error)
{
    const AudioParameters *given = &upload->parameters;
    if ((has_mark(upload, 0, "RIFF") || has_mark(upload, 0, "RF64")) &&
        has_mark(upload, 8, "WAVE")) {
        upload->stage = UPLOAD_CHUNK_HEADER;
        upload->header_bytes = 0;
        return true;
    }
    upload->stage = UPLOAD_SAMPLES;
    upload->layout =
        layout_of((Encoding)given->encoding, (uint32_t)given->rate_hz, given->channels);
    upload->left_bytes = UINT64_MAX;
    return given->headerless ||
           error_set(error, "the body is not WAV; convert it, or give the parameter encoding if it "
                            "is s16le, ulaw or alaw without a header");
}

static bool take_chunk_header(Upload *upload, Error *error)
{
    const uint64_t size = field(upload, 4, 4);
    upload->header_bytes = 0;
    if (has_mark(upload, 0, "data")) {
        upload->stage = UPLOAD_SAMPLES;
        upload->left_bytes = size && size < STREAMED_DATA_BYTES ? size : UINT64_MAX;
        return upload->layout.sample_bytes ||
               error_set(error, "a damaged WAV file: no format comes before its audio");
    }
    upload->format_bytes = has_mark(upload, 0, "fmt ") ? MIN(size, sizeof upload->header) : 0;
    upload->skip_bytes = ROUND_UP(size, 2) - upload->format_bytes;
    if (upload->format_bytes)
        upload->stage = UPLOAD_FORMAT_CHUNK;
    memset(upload->header, 0, sizeof upload->header);
    return true;
}

static bool take_format(Upload *upload, Error *error)
{
    const uint32_t tag = field(upload, field(upload, 0, 2) == TAG_EXTENSIBLE ? 24 : 0, 2);
    const size_t channels = field(upload, 2, 2), size = field(upload, 12, 2) / MAX(channels, 1);
    const Encoding encoding = tag == TAG_ULAW   ? ENCODING_ULAW
                              : tag == TAG_ALAW ? ENCODING_ALAW
                                                : ENCODING_S16LE;
    upload->layout =
        (SampleLayout){encoding, field(upload, 4, 4), size, tag == TAG_FLOAT, .channels = channels};
    upload->stage = UPLOAD_CHUNK_HEADER;
    upload->header_bytes = 0;
    return (tag == TAG_PCM && size >= 1 && size <= 4) ||
           (tag == TAG_FLOAT && (size == 4 || size == 8)) ||
           (encoding != ENCODING_S16LE && size == 1) ||
           error_set(error,
                     "the WAV file's codec (0x%04x, %u bits) is not PCM, floating point or G.711; "
                     "convert it, or send it with the timbre command",
                     tag, field(upload, 14, 2));
}

bool upload_read_header(Upload *upload, Span *body, Error *error)
{
    while (upload->stage != UPLOAD_SAMPLES) {
        if (upload->stage == UPLOAD_CHUNK_HEADER)
            upload->skip_bytes -= span_take(body, upload->skip_bytes).size;
        const size_t wanted = upload->stage == UPLOAD_RIFF_HEADER    ? RIFF_HEADER_BYTES
                              : upload->stage == UPLOAD_CHUNK_HEADER ? CHUNK_HEADER_BYTES
                                                                     : upload->format_bytes;
        const Span part = span_take(body, wanted - upload->header_bytes);
        memcpy(upload->header + upload->header_bytes, part.bytes, part.size);
        upload->header_bytes += part.size;
        if (upload->header_bytes < wanted)
            return true;
        if (!(upload->stage == UPLOAD_RIFF_HEADER    ? take_riff_header(upload, error)
              : upload->stage == UPLOAD_CHUNK_HEADER ? take_chunk_header(upload, error)
                                                     : take_format(upload, error)))
            return false;
    }
    return true;
}

static uint64_t bytes_of(const SampleLayout *layout, double seconds)
{
    return (uint64_t)llround(seconds * layout->rate_hz) * layout->channels * layout->sample_bytes;
}

bool upload_start_samples(Upload *upload, Span *early, Error *error)
{
    const AudioParameters *given = &upload->parameters;
    upload->layout.channel = given->channel;
    upload->layout.far_channel = given->far_channel;
    *early = (Span){upload->header, upload->header_bytes};
    if (!layout_check(&upload->layout, error))
        return false;
    upload->skip_bytes = bytes_of(&upload->layout, given->start_seconds);
    if (given->end_seconds > 0)
        upload->left_bytes = MIN(upload->left_bytes, bytes_of(&upload->layout, given->end_seconds));
    return given->end_seconds == 0 || given->end_seconds > given->start_seconds ||
           error_set(error, "end must come after start");
}

bool upload_read_samples(Upload *upload, Span *piece, TrackBuffer *buffer, Error *error)
{
    *piece = span_take(piece, upload->left_bytes);
    upload->left_bytes -= piece->size;
    upload->skip_bytes -= span_take(piece, upload->skip_bytes).size;
    return layout_split(&upload->layout, piece, buffer, error);
}
