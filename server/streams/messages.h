/* Copying messages, and building the parts that several replies have. */
#pragma once

#include "server/store/audit.h"
#include "server/streams/protocol.h"

/* Into and out of `arena`. Unpacking checks no strings, so it is for the daemon's own messages. */
MUST_CHECK bool message_pack(const ProtobufCMessage *message, Arena *arena, Span *packed,
                             Error *error);
MUST_CHECK void *message_unpack(const ProtobufCMessageDescriptor *type, Span packed, Arena *arena,
                                Error *error);

/* A deep copy that lives in `arena`. */
MUST_CHECK void *message_copy(const ProtobufCMessage *message, Arena *arena, Error *error);

/* A repeated field of `count` zeroed messages of `size` bytes each, in the task's arena. */
MUST_CHECK void *messages_new(Db *db, size_t count, size_t size, Error *error);

Timbre__V1__Rights rights_message(unsigned rights);

/* Takes NULL. */
unsigned rights_of_message(const Timbre__V1__Rights *message);

/* Their names, with a short separator between them. */
typedef struct {
    char text[128];
} RightsText;
RightsText rights_text(unsigned rights, const char *separator);

Timbre__V1__Score score_message(AuditScore score);
