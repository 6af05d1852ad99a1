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
Timbre__V1__Score score_message(AuditScore score);
