#include "server/streams/messages.h"

#include <string.h>

#define RIGHTS (&timbre__v1__rights__descriptor)

static void *take(void *arena, size_t size)
{
    return arena_take(arena, 1, size, &(Error){0});
}

static void keep(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

bool message_pack(const ProtobufCMessage *message, Arena *arena, Span *packed, Error *error)
{
    uint8_t *bytes = arena_take(arena, protobuf_c_message_get_packed_size(message), 1, error);
    *packed = (Span){bytes, bytes ? protobuf_c_message_pack(message, bytes) : 0};
    return bytes != NULL;
}

void *message_unpack(const ProtobufCMessageDescriptor *type, Span packed, Arena *arena,
                     Error *error)
{
    ProtobufCAllocator allocator = {take, keep, arena};
    void *message = protobuf_c_message_unpack(type, &allocator, packed.size, packed.bytes);
    if (!message)
        error_format(error, "cannot decode a %s", type->short_name);
    return message;
}

void *message_copy(const ProtobufCMessage *message, Arena *arena, Error *error)
{
    Span packed;
    return message_pack(message, arena, &packed, error)
               ? message_unpack(message->descriptor, packed, arena, error)
               : NULL;
}

static unsigned bit_of(const ProtobufCFieldDescriptor *right)
{
    return 1U << (right->id - 1);
}

Timbre__V1__Rights rights_message(unsigned rights)
{
    Timbre__V1__Rights message = {MESSAGE(rights)};
    for (size_t i = 0; i < RIGHTS->n_fields; i++)
        *(protobuf_c_boolean *)((char *)&message + RIGHTS->fields[i].offset) =
            (rights & bit_of(&RIGHTS->fields[i])) != 0;
    return message;
}

unsigned rights_of_message(const Timbre__V1__Rights *message)
{
    unsigned rights = 0;
    for (size_t i = 0; message && i < RIGHTS->n_fields; i++)
        if (*(const protobuf_c_boolean *)((const char *)message + RIGHTS->fields[i].offset))
            rights |= bit_of(&RIGHTS->fields[i]);
    return rights;
}

RightsText rights_text(unsigned rights, const char *separator)
{
    RightsText names = {""};
    char *end = names.text;
    for (size_t i = 0; i < RIGHTS->n_fields; i++)
        if (rights & bit_of(&RIGHTS->fields[i]))
            end = stpcpy(stpcpy(end, end == names.text ? "" : separator), RIGHTS->fields[i].name);
    return names;
}

Timbre__V1__Score score_message(AuditScore score)
{
    return (Timbre__V1__Score){MESSAGE(score), .score = score.score, .threshold = score.threshold,
                               .log_likelihood_ratio = score.log_likelihood_ratio,
                               .false_accept_rate = score.false_accept_rate};
}

void *messages_new(Db *db, size_t count, size_t size, Error *error)
{
    void **pointers = arena_take(&db->sql.arena, count, sizeof *pointers + size, error);
    for (size_t i = 0; pointers && i < count; i++)
        pointers[i] = (char *)(pointers + count) + i * size;
    return pointers;
}
