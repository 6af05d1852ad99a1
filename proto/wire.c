#include "proto/wire.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>
#include <unistr.h>

#include "common/base/memory.h"

/* protobuf-c forgets a string's length, so a NUL inside it would silently cut it short. Each block
 * therefore starts with its size, and a string is whole if it fills its block. */
typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t used;
    bool exhausted;
} Space;

typedef bool (*Check)(const ProtobufCMessage *message, Error *error);

size_t wire_message_bytes(const uint8_t header[WIRE_HEADER_BYTES])
{
    uint32_t size;
    memcpy(&size, header, sizeof size);
    return ntohl(size);
}

size_t wire_frame_bytes(const ProtobufCMessage *message)
{
    return WIRE_HEADER_BYTES + protobuf_c_message_get_packed_size(message);
}

void wire_write_frame(const ProtobufCMessage *message, uint8_t *frame)
{
    const uint32_t size =
        htonl((uint32_t)protobuf_c_message_pack(message, frame + WIRE_HEADER_BYTES));
    memcpy(frame, &size, sizeof size);
}

size_t wire_space_bytes(const ProtobufCMessageDescriptor *type, size_t size)
{
    /* Only replies have long repeated fields, whose small members grow the most. */
    return 4096 + size * (type == &timbre__v1__client_message__descriptor ? 1 : 24);
}

static void *space_take(void *context, size_t size)
{
    Space *space = context;
    const size_t needed = sizeof size + roundup(size, sizeof size);
    if (size > space->size || needed > space->size - space->used) {
        space->exhausted = true;
        return NULL;
    }
    uint8_t *block = space->bytes + space->used;
    space->used += needed;
    memcpy(block, &size, sizeof size);
    return block + sizeof size;
}

static void space_keep(void *context, void *block)
{
    (void)context;
    (void)block;
}

/* The pointers that a string or message field holds; some may be NULL. */
static const void *const *field_values(const ProtobufCMessage *message,
                                       const ProtobufCFieldDescriptor *field, size_t *count)
{
    const char *base = (const char *)message;
    const void *quantifier = base + field->quantifier_offset;
    const void *const *value = (const void *const *)(base + field->offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *count = *(const size_t *)quantifier;
        return *value;
    }
    *count =
        !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) || *(const uint32_t *)quantifier == field->id;
    return value;
}

/* No type contains itself, so the schema bounds the depth. */
static bool check_all(const ProtobufCMessage *message, Check check, Error *error)
{
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        size_t count;
        const void *const *values = field_values(message, field, &count);
        for (size_t i = 0; i < count; i++)
            if (values[i] && !check_all(values[i], check, error))
                return false;
    }
    return check(message, error);
}

size_t wire_text_span(const char *text)
{
    const uint8_t *at = (const uint8_t *)text;
    ucs4_t code;
    for (int length; (length = u8_strmbtouc(&code, at)) > 0; at += length)
        if (code < 0x20 || (code >= 0x7f && code < 0xa0))
            break;
    return (size_t)(at - (const uint8_t *)text);
}

static bool string_is_sound(const char *text)
{
    if (!text || text == protobuf_c_empty_string)
        return true;
    size_t block_bytes;
    memcpy(&block_bytes, text - sizeof block_bytes, sizeof block_bytes);
    return wire_text_span(text) + 1 == block_bytes;
}

static bool check_strings(const ProtobufCMessage *message, Error *error)
{
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        if (field->type != PROTOBUF_C_TYPE_STRING)
            continue;
        size_t count;
        const void *const *values = field_values(message, field, &count);
        for (size_t i = 0; i < count; i++)
            if (!string_is_sound(values[i]))
                return error_set(error, "%s.%s must be UTF-8 text without control characters",
                                 message->descriptor->short_name, field->name);
    }
    return true;
}

ProtobufCMessage *wire_decode(const ProtobufCMessageDescriptor *type, const uint8_t *bytes,
                              size_t size, void *space, size_t space_bytes, Error *error)
{
    Space budget = {.bytes = space, .size = space_bytes};
    ProtobufCAllocator allocator = {space_take, space_keep, &budget};
    ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (!message) {
        error_format(error,
                     budget.exhausted ? "the frame has too many fields for a %s"
                                      : "the frame does not hold a protobuf %s",
                     type->short_name);
        return NULL;
    }
    return check_all(message, check_strings, error) ? message : NULL;
}

static bool check_known(const ProtobufCMessage *message, Error *error)
{
    (void)error;
    return message->n_unknown_fields == 0;
}

bool wire_has_unknown_fields(const ProtobufCMessage *message)
{
    return !check_all(message, check_known, NULL);
}

uint64_t wire_peek_stream(const uint8_t *bytes, size_t size)
{
    const uint8_t stream_tag = 1 << 3;
    if (size == 0 || bytes[0] != stream_tag)
        return 0;
    uint64_t stream = 0;
    for (size_t i = 1; i < MIN(size, 11); i++) {
        stream |= (uint64_t)(bytes[i] & 0x7f) << (7 * (i - 1));
        if (bytes[i] < 0x80)
            return stream;
    }
    return 0;
}

WireLabel wire_label(const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, value);
    if (!known)
        return (WireLabel){"unknown"};
    const char *name = known->name; /* after as many words as the type's name has */
    for (const char *letter = type->short_name; *letter; letter++)
        if (isupper((unsigned char)*letter))
            name += strcspn(name, "_") + 1;
    WireLabel label = {""};
    for (size_t i = 0; name[i] && i + 1 < sizeof label.text; i++)
        label.text[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    return label;
}
