#include "server/transport/http/sample_layout.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"

static size_t track_sample_bytes(Encoding encoding)
{
    return encoding == ENCODING_S16LE ? sizeof(int16_t) : 1;
}

SampleLayout layout_of(Encoding encoding, uint32_t rate_hz, size_t channels)
{
    return (SampleLayout){encoding, rate_hz, track_sample_bytes(encoding), .channels = channels};
}

bool layout_check(SampleLayout *layout, Error *error)
{
    if (layout->channels < 1 || layout->channels > LAYOUT_MAX_CHANNELS)
        return error_set(error, "the audio must have 1 to %d channels", LAYOUT_MAX_CHANNELS);
    if (MAX(layout->channel, layout->far_channel) > layout->channels)
        return error_set(error, "the audio has no channel %zu",
                         MAX(layout->channel, layout->far_channel));
    if (layout->channels == 2 && layout->far_channel && !layout->channel)
        layout->channel = 3 - layout->far_channel;
    return !layout->far_channel || (layout->channel && layout->channel != layout->far_channel) ||
           error_set(error, "far_channel needs another channel for the caller");
}

/* Integers are signed, but for those of one byte. */
static int16_t to_s16(const SampleLayout *layout, const uint8_t *sample)
{
    union {
        int64_t integer;
        double wide;
        float narrow;
        uint8_t bytes[8];
    } number = {0};
    const size_t size = layout->sample_bytes;
    memcpy(number.bytes + (layout->floating ? 0 : sizeof number - size), sample, size);
    const double value = layout->floating ? (size == 4 ? number.narrow : number.wide) * 0x1p15
                         : size == 1      ? (*sample - 128) * 256
                                          : (double)number.integer * 0x1p-48;
    return (int16_t)lrint(fmax(fmin(value, INT16_MAX), INT16_MIN));
}

static uint8_t *put_sample(const SampleLayout *layout, const uint8_t *frame, size_t channel,
                           uint8_t *out)
{
    const uint8_t *sample = frame + (channel - 1) * layout->sample_bytes;
    if (layout->encoding != ENCODING_S16LE)
        *out = *sample;
    else if (layout->sample_bytes == sizeof(int16_t))
        memcpy(out, sample, sizeof(int16_t));
    else
        memcpy(out, &(int16_t){to_s16(layout, sample)}, sizeof(int16_t));
    return out + track_sample_bytes(layout->encoding);
}

bool layout_split(SampleLayout *layout, Span *piece, TrackBuffer *buffer, Error *error)
{
    const size_t size = layout->sample_bytes, frame_bytes = layout->channels * size;
    if (size == track_sample_bytes(layout->encoding) &&
        (layout->channels == 1 || (layout->channels == 2 && layout->far_channel == 2)))
        return true;
    uint8_t *out = buffer->bytes;
    while (piece->size) {
        const Span part = span_take(piece, frame_bytes - layout->partial_bytes);
        const uint8_t *frame = part.size == frame_bytes ? part.bytes : layout->partial;
        if (part.size < frame_bytes) {
            memcpy(layout->partial + layout->partial_bytes, part.bytes, part.size);
            layout->partial_bytes = (layout->partial_bytes + part.size) % frame_bytes;
            if (layout->partial_bytes)
                break;
        }
        if (!layout->channel && memcmp(frame, frame + size, frame_bytes - size) != 0)
            return error_set(error,
                             "the audio has %zu channels that differ; name the caller's with "
                             "the parameter channel",
                             layout->channels);
        out = put_sample(layout, frame, MAX(layout->channel, 1), out);
        if (layout->far_channel)
            out = put_sample(layout, frame, layout->far_channel, out);
    }
    *piece = (Span){buffer->bytes, (size_t)(out - buffer->bytes)};
    return true;
}
