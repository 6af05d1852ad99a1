#include "server/media/pbx_parser.h"

#include <string.h>

#include "common/base/memory.h"

enum {
    TYPE_HANG_UP = 0x00,
    TYPE_UUID = 0x01,
    TYPE_AUDIO = 0x10, /* and upwards, by rate */
    TYPE_ERROR = 0xFF
};

static const uint32_t RATES_HZ[] = {8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000};

static PbxEvent malformed(const char *fault)
{
    return (PbxEvent){PBX_MALFORMED, .fault = fault};
}

static PbxEvent start_message(PbxParser *parser)
{
    const uint8_t type = parser->header[0];
    parser->payload_left = (size_t)parser->header[1] << 8 | parser->header[2];
    if (!parser->named && (type != TYPE_UUID || parser->payload_left != WIRE_UUID_BYTES))
        return malformed("its first message is not a UUID of 16 bytes");
    if (parser->named && type == TYPE_UUID)
        return malformed("it sent a second UUID");
    return (PbxEvent){.kind = type == TYPE_HANG_UP ? PBX_HANG_UP
                              : type == TYPE_ERROR ? PBX_ERROR
                                                   : PBX_NOTHING};
}

/* Digits are skipped, and so are types that a later PBX may add. */
static PbxEvent continue_message(PbxParser *parser, Span *input)
{
    const size_t rate = (size_t)parser->header[0] - TYPE_AUDIO;
    const Span piece = span_take(input, parser->payload_left);
    if (!parser->named)
        memcpy(parser->uuid + WIRE_UUID_BYTES - parser->payload_left, piece.bytes, piece.size);
    parser->payload_left -= piece.size;
    if (!parser->named && !parser->payload_left) {
        parser->named = true;
        return (PbxEvent){.kind = PBX_UUID};
    }
    return rate < COUNT_OF(RATES_HZ) ? (PbxEvent){PBX_AUDIO, piece, RATES_HZ[rate], NULL}
                                     : (PbxEvent){.kind = PBX_NOTHING};
}

PbxEvent pbx_parse(PbxParser *parser, Span *input)
{
    if (parser->payload_left)
        return continue_message(parser, input);
    const Span piece = span_take(input, PBX_HEADER_BYTES - parser->header_bytes);
    memcpy(parser->header + parser->header_bytes, piece.bytes, piece.size);
    parser->header_bytes = (parser->header_bytes + piece.size) % PBX_HEADER_BYTES;
    return parser->header_bytes ? (PbxEvent){.kind = PBX_NOTHING} : start_message(parser);
}

bool pbx_is_between_messages(const PbxParser *parser)
{
    return !parser->header_bytes && !parser->payload_left;
}
