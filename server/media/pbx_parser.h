/* AudioSocket's messages: a type byte, a big-endian 16-bit length and a payload. The parser takes
 * bytes in pieces of any size and keeps no payload but the UUID, so a keypad digit goes nowhere. */
#pragma once

#include "common/base/bytes.h"
#include "proto/wire.h"

enum {
    PBX_HEADER_BYTES = 3
};

typedef enum {
    PBX_NOTHING, /* yet, or nothing that matters */
    PBX_UUID,    /* now in the parser */
    PBX_AUDIO,   /* some bytes of s16le */
    PBX_HANG_UP,
    PBX_ERROR,     /* that the PBX reports */
    PBX_MALFORMED, /* after which the parser must not be used */
} PbxEventKind;

typedef struct {
    PbxEventKind kind;
    Span audio;
    uint32_t rate_hz;
    const char *fault; /* a constant, if malformed */
} PbxEvent;

/* Start it zeroed. */
typedef struct {
    uint8_t header[PBX_HEADER_BYTES];
    size_t header_bytes;
    size_t payload_left;
    uint8_t uuid[WIRE_UUID_BYTES];
    bool named;
} PbxParser;

/* Advances `*input`, which must not be empty, past at least one byte. */
PbxEvent pbx_parse(PbxParser *parser, Span *input);

bool pbx_is_between_messages(const PbxParser *parser);
