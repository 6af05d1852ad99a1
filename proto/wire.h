/* Frames, and decoding within a fixed amount of memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "proto/timbre.pb-c.h"

/* Shortens the generated constants: PB(REASON__REASON_MATCH), PB(RESULT__INIT). */
#define PB(name) TIMBRE__V1__##name

enum {
    WIRE_VERSION = 2,
    WIRE_HEADER_BYTES = 4,
    WIRE_MAX_BYTES = 1 << 20, /* of a message, without its header */
    WIRE_MAX_HELLO_BYTES = 4096,
    WIRE_MAX_NAME_BYTES = 128,
    WIRE_UUID_BYTES = 16,
    WIRE_LABEL_BYTES = 32
};

/* The size of the message that follows a header. */
size_t wire_message_bytes(const uint8_t header[WIRE_HEADER_BYTES]);

/* The size of a message with its header, and that frame. */
size_t wire_frame_bytes(const ProtobufCMessage *message);
void wire_write_frame(const ProtobufCMessage *message, uint8_t *frame);

/* Enough space to decode any honest message of `size` bytes and of this type. */
size_t wire_space_bytes(const ProtobufCMessageDescriptor *type, size_t size);

/* Decodes a message into `space`, which is aligned as by malloc; it allocates nothing, so there is
 * nothing else to free. Every string in the result is whole, valid UTF-8 without control
 * characters. */
MUST_CHECK ProtobufCMessage *wire_decode(const ProtobufCMessageDescriptor *type,
                                         const uint8_t *bytes, size_t size, void *space,
                                         size_t space_bytes, Error *error);

/* Whether a decoded message, or one inside it, had fields that this schema lacks. */
bool wire_has_unknown_fields(const ProtobufCMessage *message);

/* The stream of a message that cannot be decoded, from its first bytes; 0 if they do not tell. */
uint64_t wire_peek_stream(const uint8_t *bytes, size_t size);

/* How many of the first bytes of `text` the protocol allows in a string. */
size_t wire_text_span(const char *text);

typedef struct {
    char text[WIRE_LABEL_BYTES];
} WireLabel;

/* REASON_TOO_NOISY gives "too_noisy"; a value that the schema lacks gives "unknown". */
WireLabel wire_label(const ProtobufCEnumDescriptor *type, int value);
