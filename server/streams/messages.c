#include "server/streams/messages.h"

#include "server/store/credentials.h"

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

Timbre__V1__Rights rights_message(unsigned rights)
{
    return (Timbre__V1__Rights){MESSAGE(rights), .verify = (rights & RIGHT_VERIFY) != 0,
                                .enroll = (rights & RIGHT_ENROLL) != 0,
                                .admin = (rights & RIGHT_ADMIN) != 0,
                                .media = (rights & RIGHT_MEDIA) != 0};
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
